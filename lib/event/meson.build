lib_sources += files(
  'event.c',
  'event_parse.c',
  'generic.c',
  'resolver.c',
  'spec.c',
  'spellings.c',
  'target.c',
  'terms.c',
  'topdown.c',
  'usual_syntax.c',
  'validate.c',
)

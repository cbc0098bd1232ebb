lib_sources += files(
  'event.c',
  'event_parse.c',
  'generic.c',
  'libpfm.c',
  'resolver.c',
  'spec.c',
  'spellings.c',
  'suffixes.c',
  'target.c',
  'terms.c',
  'topdown.c',
  'tracepoint.c',
  'umasks.c',
  'uncore.c',
  'usual_syntax.c',
  'validate.c',
)
lib_dependencies += cc.find_library('dl')

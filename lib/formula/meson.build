lib_sources += files(
  'draft.c',
  'formula.c',
  'parse.c',
  'shape.c',
)

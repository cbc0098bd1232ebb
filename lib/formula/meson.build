lib_sources += files(
  'cut.c',
  'draft.c',
  'formula.c',
  'parse.c',
  'shape.c',
)

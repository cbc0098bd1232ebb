lib_sources += files(
  'builder.c',
  'builtin_metric.c',
  'custom_metric.c',
  'entries.c',
  'parts.c',
  'questions.c',
  'resolution.c',
  'resolve.c',
)

lib_sources += files(
  'builder.c',
  'builtin_metric.c',
  'custom_metric.c',
  'entries.c',
  'parts.c',
  'questions.c',
  'offered_events.c',
  'resolution.c',
  'resolve.c',
)

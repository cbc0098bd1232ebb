lib_sources += files(
  'collector.c',
  'describe.c',
  'problems.c',
  'publish.c',
  'setup.c',
  'successor.c',
  'takeover.c',
  'watch.c',
  'workloads.c',
)

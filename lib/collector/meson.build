lib_sources += files(
  'collector.c',
  'describe.c',
  'problems.c',
  'publish.c',
  'setup.c',
  'watch.c',
  'workloads.c',
)

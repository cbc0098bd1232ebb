lib_sources += files(
  'cpu_id.c',
  'host.c',
  'identity.c',
  'kernel.c',
  'pmu_syntax.c',
  'sysfs.c',
  'topology.c',
)

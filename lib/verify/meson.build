lib_sources += files(
  'checks.c',
  'controller.c',
  'counting.c',
  'group.c',
  'judge.c',
  'layout.c',
  'loops.c',
  'memory.c',
  'metrics.c',
  'proc_field.c',
  'units.c',
  'verify.c',
  'workload.c',
)
lib_dependencies += [libnuma, dependency('threads')]

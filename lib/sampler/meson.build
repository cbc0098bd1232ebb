lib_sources += files(
  'always_on_counts.c',
  'attributes.c',
  'budget.c',
  'context.c',
  'cpu_events.c',
  'handover.c',
  'probe.c',
  'sampler.c',
  'schedule.c',
  'syscall_error.c',
)

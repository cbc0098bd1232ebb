lib_sources += files(
  'cgroup_families.c',
  'domain_families.c',
  'exposition.c',
  'label_table.c',
  'number.c',
  'workload_families.c',
  'writer.c',
)

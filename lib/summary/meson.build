lib_sources += files(
  'cgroup_ranking.c',
  'findings.c',
  'locality.c',
  'metric_view.c',
  'suppliers.c',
)

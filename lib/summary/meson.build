lib_sources += files(
  'answers.c',
  'cgroup_ranking.c',
  'figure.c',
  'findings.c',
  'locality.c',
  'metric_view.c',
  'own_problems.c',
  'sockets.c',
  'suppliers.c',
)

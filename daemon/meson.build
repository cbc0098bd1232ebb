daemon_dependencies = [libpmu, dependency('libsystemd', version: '>= 239')]
daemon_sources = files(
  'arguments.c',
  'capabilities.c',
  'command.c',
  'log.c',
  'main.c',
  'problem_log.c',
  'process_stats.c',
  'service.c',
)
subdir('commands')
subdir('http')

pmu_exporter = executable(
  'pmu_exporter',
  daemon_sources,
  dependencies: daemon_dependencies,
  install: true,
)

subdir('top')

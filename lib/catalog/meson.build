lib_sources += files(
  'catalog.c',
  'core.c',
  'metrics.c',
  'model.c',
  'statement.c',
  'table.c',
  'table_events.c',
  'table_metrics.c',
  'table_rules.c',
  'table_uncore.c',
  'uncore.c',
  'uncore_names.c',
)
lib_sources += builtin_tables
subdir('sources')

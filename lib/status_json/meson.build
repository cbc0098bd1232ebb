lib_sources += files(
  'domains.c',
  'parts.c',
  'status_json.c',
  'workloads.c',
)

lib_sources += files(
  'json_entry.c',
  'json_file.c',
  'json_keys.c',
  'json_uncore.c',
  'lines.c',
  'mapfile.c',
  'nanobench_file.c',
  'nanobench_spec.c',
  'reader.c',
  'tree.c',
  'vendor.c',
)

lib_sources += files(
  'cgroups.c',
  'config.c',
  'copy.c',
  'drop_ins.c',
  'entries.c',
  'listen_address.c',
  'load.c',
  'reader.c',
)

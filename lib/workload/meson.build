lib_sources += files(
  'glob.c',
  'hierarchy.c',
  'inventory.c',
  'memory.c',
  'own_pages.c',
  'pod_names.c',
  'registry.c',
  'shapes.c',
  'walk.c',
)
lib_dependencies += dependency('threads')

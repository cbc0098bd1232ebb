# Each folder is a library, and may include only from the folders that it names here, and from theirs.
lib_uses = {
  'base': [],
  'host': ['base'],
  'catalog': ['host'],
  'formula': ['base'],
  'config': ['formula', 'host'],
  'event': ['catalog', 'config'],
  'metric': ['event'],
  'plan': ['metric'],
  'workload': ['config'],
  'snapshot': ['base'],
  'estimate': ['plan', 'snapshot'],
  'sampler': ['estimate'],
  'attribution': ['sampler', 'workload'],
  'collector': ['attribution'],
  'summary': ['snapshot'],
  'prometheus': ['snapshot'],
  'status_page': ['summary'],
  'status_json': ['summary'],
  'verify': ['sampler'],
}

lib_folders = {}
all_lib_folders = []
foreach folder, uses : lib_uses
  # What the folder's own meson.build may add to.
  lib_sources = []
  lib_dependencies = [cjson, libm]
  lib_c_args = []
  subdir(folder)
  foreach used : uses
    lib_dependencies += lib_folders[used]
  endforeach

  # An include path of lib/ would offer every folder, so each gets one that holds only a link to it.
  include_path = meson.current_build_dir() / 'include' / folder
  run_command('mkdir', '-p', include_path, check: true)
  run_command('ln', '-sfnT', meson.current_source_dir() / folder, include_path / folder, check: true)
  headers = declare_dependency(compile_args: '-I' + include_path, dependencies: lib_dependencies)

  library = lib_sources.length() == 0 ? [] : static_library(
    folder,
    lib_sources,
    c_args: lib_c_args,
    dependencies: headers,
    implicit_include_directories: false,
  )
  lib_folders += {folder: declare_dependency(link_with: library, dependencies: headers)}
  all_lib_folders += lib_folders[folder]
endforeach

libpmu = declare_dependency(dependencies: all_lib_folders)

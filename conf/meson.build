foreach folder : ['examples', 'prometheus', 'grafana']
  install_subdir(folder, install_dir: data_dir)
endforeach

install_data('config.json', install_dir: data_dir)
meson.add_install_script(
  meson.project_source_root() / 'scripts/install-config',
  meson.current_source_dir() / 'config.json',
  sysconf_dir / 'pmu_exporter/config.json',
)

unit_dir = get_option('systemd_unit_dir')

configure_file(
  input: 'pmu_exporter.service.in',
  output: 'pmu_exporter.service',
  configuration: {'bindir': prefix / get_option('bindir'), 'datadir': data_dir},
  install_dir: unit_dir,
)
install_data('pmu_exporter.socket', install_dir: unit_dir)
install_data('cap-sys-admin.conf', 'no-bpf.conf', install_dir: data_dir / 'systemd')

foreach program : ['pmu_exporter'] + (has_top ? ['pmu_top'] : [])
  install_data(
    program + '.bash',
    rename: program,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endforeach

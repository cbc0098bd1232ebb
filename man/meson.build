scdoc = find_program('scdoc', native: true, required: false)

if scdoc.found()
  foreach page : ['pmu_exporter.8', 'pmu_exporter-config.5'] + (has_top ? ['pmu_top.1'] : [])
    custom_target(
      page,
      input: page + '.scd',
      output: page,
      command: ['sh', '-c', '"$0" <"$1"', scdoc, '@INPUT@'],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
    )
  endforeach
endif

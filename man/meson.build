scdoc = find_program('scdoc', native: true, required: false)

if scdoc.found()
  foreach page : ['pmu_exporter.8', 'pmu_exporter-config.5'] + (has_top ? ['pmu_top.1'] : [])
    custom_target(
      input: page + '.scd',
      output: page,
      command: scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
    )
  endforeach
endif

curl = dependency('libcurl', version: '>= 7.66', required: get_option('top'))
ncurses = dependency('ncursesw', required: get_option('top'), include_type: 'system')
has_top = curl.found() and ncurses.found()

if has_top
  executable(
    'pmu_top',
    files(
      'canvas.c',
      'client.c',
      'detail.c',
      'document.c',
      'host.c',
      'keys.c',
      'main.c',
      'metrics.c',
      'options.c',
      'pages.c',
      'screen.c',
      'spelling.c',
      'view.c',
      'workloads.c',
    ),
    dependencies: [lib_folders['summary'], curl, ncurses],
    install: true,
  )
endif

lib_sources += files(
  'answers.c',
  'heat.c',
  'html.c',
  'metrics.c',
  'parts.c',
  'plan.c',
  'services.c',
  'sockets.c',
  'sources.c',
  'status_page.c',
  'topdown.c',
  'workloads.c',
)

lib_sources += custom_target(
  'style.c',
  input: 'style.css',
  output: 'style.c',
  capture: true,
  command: [
    'sh',
    '-c', '''echo 'const char status_page_style[] = {'; od -An -v -tu1 "$0" | sed 's/[0-9][0-9]*/&,/g'; echo '0};' ''',
    '@INPUT@',
  ],
)

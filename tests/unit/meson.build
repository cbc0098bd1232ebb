cmocka = dependency('cmocka')

failing_allocation = declare_dependency(
  link_whole: static_library(
    'allocation',
    '../support/allocation.c',
    dependencies: [test_support, cmocka],
  ),
  link_args: [
    '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray',
    '-Wl,--wrap=strdup,--wrap=strndup',
  ],
)

# Each folder adds its programs: unit_tests += {'name': files('test_name.c')}
unit_tests = {}
unit_test_dependencies = {} # By name, for those that need more than the library.
subdir('base')
subdir('host')
subdir('catalog')
subdir('sources')
subdir('formula')
subdir('config')
subdir('event')
subdir('metric')
subdir('plan')
subdir('workload')
subdir('sampler')
subdir('attribution')
subdir('collector')
subdir('prometheus')
subdir('status_page')
subdir('status_json')
subdir('verify')
subdir('daemon')
subdir('out_of_memory')

# scripts/tally.py reads the TAP. Meson would take CMocka's "not ok # SKIP" for a failure.
foreach name, sources : unit_tests
  test(
    name,
    executable(
      'test_' + name,
      sources,
      dependencies: [test_support, cmocka, failing_allocation, unit_test_dependencies.get(name, [])],
    ),
    env: {
      'container': '',
      'KUBERNETES_SERVICE_HOST': '',
      'CMOCKA_MESSAGE_OUTPUT': 'TAP',
      'PMU_SOURCE_ROOT': meson.project_source_root(),
      'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
    },
    suite: name == 'collector_endurance' ? ['unit', 'long'] : 'unit',
    priority: name == 'collector_endurance' ? 1 : 0,
    timeout: 600,
  )
endforeach

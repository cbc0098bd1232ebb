# The programs behind scripts/bench. Each is built from the file of its name.
bench_programs = [
  'accuracy_bars',
  'accuracy_guest',
  'accuracy_schedules',
  'record_counts',
]

foreach name : bench_programs
  executable(name, name + '.c', dependencies: test_support)
endforeach

cost_support = declare_dependency(
  link_with: static_library('cost', 'mapped_kernel.c', 'measure.c', dependencies: test_support),
  dependencies: test_support,
)
foreach name : ['floor_server', 'loading_cost', 'relay', 'scale_cost', 'sweep_cost']
  executable(name, name + '.c', dependencies: [cost_support, daemon_dependencies])
endforeach
wrapped = ['collector_new', 'collector_snapshot', 'collector_step']
wrapped += ['bpf_program_add_event', 'bpf_program_swap_tables']
if libbpf.found() and bpf_compiler.found()
  executable(
    'made_up_daemon',
    'made_up_daemon.c',
    'mapped_bpf.c',
    objects: pmu_exporter.extract_all_objects(recursive: false),
    link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
    dependencies: [cost_support, daemon_dependencies],
  )
endif

# Each target has its seeds in seeds/NAME. scripts/fuzz builds and runs them.
fuzz_targets = {
  'accept': files('../../daemon/http/accept.c'),
  'config': [],
  'cpu_list': [],
  'event_spec': [],
  'formula': [],
  'mapfile': [],
  'metrics': files('vendor_source.c'),
  'nanobench': files('vendor_source.c'),
  'perf_json': files('vendor_source.c'),
  'perfmon_json': files('vendor_source.c'),
}

foreach name, other_sources : fuzz_targets
  executable(
    'fuzz_' + name,
    'fuzz_' + name + '.c',
    other_sources,
    include_directories: include_directories('../../daemon'),
    dependencies: test_support,
    link_args: '-fsanitize=fuzzer',
  )
endforeach

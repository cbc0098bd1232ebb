unit_tests += {
  'bandwidth': files('resolved.c', 'test_bandwidth.c'),
  'resolve': files('resolved.c', 'test_resolve.c'),
  'resolve_kinds': files('resolved.c', 'test_kinds.c'),
  'uncore_names': files('resolved.c', 'test_uncore.c'),
}

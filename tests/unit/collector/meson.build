foreach name : ['accuracy', 'cgroups', 'correction', 'doubts', 'endurance', 'hosts', 'measuring', 'refusals', 'sharing', 'workloads']
  unit_tests += {'collector_' + name: files('test_' + name + '.c')}
endforeach
unit_tests += {
  'collector_reloading': files('test_reloading.c'),
  'collector_past_errors': files('test_past_errors.c'),
  'collector_priority': files('test_priority.c'),
  'collector_smt': files('test_smt.c'),
  'collector_topdown': files('test_topdown.c'),
  'collector_vendor_metrics': files('test_vendor_metrics.c'),
  'collector_uncore': files('test_uncore.c'),
  'several_pmus': files('test_several_pmus.c'),
  'table_of_several_pmus': files('test_table_of_several_pmus.c'),
}

lib_sources += files(
  'blocks.c',
  'correction.c',
  'derived.c',
  'derived_takeover.c',
  'host_totals.c',
  'match.c',
  'metric_value.c',
  'past_errors.c',
  'placement.c',
  'plausibility.c',
  'remote_reads.c',
  'scope_size.c',
  'slope.c',
  'standard_error.c',
  'totals.c',
  'window.c',
)

# A scrape sums every round of every scope. These let the compiler vectorise such loops.
lib_c_args += cc.get_supported_arguments(
  '-fassociative-math',
  '-fno-signed-zeros',
  '-fno-trapping-math',
  '-fvect-cost-model=dynamic',
)

# The test cluster compiles this for itself. Here it is checked like the rest.
executable('workload', 'workload.c', build_by_default: false)

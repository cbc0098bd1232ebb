# For guest.sh. The lab's harness builds it beside the program under test.
executable('crowd', 'crowd.c', build_by_default: false)
executable('faulters', 'faulters.c', build_by_default: false)
executable('reader', 'reader.c', dependencies: dependency('threads'), build_by_default: false)
executable('scraper', 'scraper.c', build_by_default: false)
executable('service', 'service.c', build_by_default: false)

# pmu-lab/selftest compiles this for itself. Here it is checked like the rest.
executable('workloads', 'pmu-lab/workloads.c', build_by_default: false)

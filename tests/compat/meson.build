# The test compiles this itself, so that it can run on any build. This is for the linters.
shared_module('soft_pmu', 'soft_pmu.c', dependencies: cc.find_library('dl'))

pmu_exporter-config(5) "pmu_exporter"

# NAME

pmu_exporter-config - the configuration file of pmu_exporter

# SYNOPSIS

/etc/pmu_exporter/config.json

/etc/pmu_exporter/config.json.d/\*.json

# DESCRIPTION

The file is one JSON object in UTF-8. Comments and trailing commas are allowed. Every key is
optional; an unknown or repeated key is an error. Relative paths start at the file's folder.

The drop-ins in _file_.d are read after it, in the order of their names. Their lists are appended,
to the default if *metrics* or *events* is left out. Objects are merged, and other values replaced.

*pmu_exporter check* validates it. *systemctl reload pmu_exporter* applies it, or fails and leaves the
old one in force. Only a change of *listen*, and switching *tls* on or off, need a restart.

# WHAT TO MEASURE

*metrics*
	A list of built-in metrics' names, which *pmu_exporter metrics* shows, and of objects with the
	keys below. The default is dram_read_ratio, remote_dram_read_ratio, remote_dram_traffic_ratio,
	read_latency_cycles and instructions_per_cycle. For each socket, memory_bandwidth adds the bytes
	read and written, dram_latency the time that local and remote reads take, socket_link_traffic
	the bytes to and from other sockets, and energy the joules used.
	topdown stands for all the parts of top-down's levels 1 and 2 that the CPU has.

	*vendor:* and a name stands for a metric, or a group of them, from *event_sources*. Each is
	exported as pmu_vendor\_ and its name in lower case. A percentage becomes a share from 0 to 1,
	and a plain total a counter.

	*name*
		A built-in or a vendor's metric or, with *expr*, your own, exported as pmu_custom\_ and the name. Yours
		matches [a-z][a-z0-9\_]\*, and its last word is not total, created, info, count, sum or
		bucket.

	*expr*
		The formula; see FORMULAS.

	*help*
		The formula's HELP text.

	*priority*
		"high", "normal" or "low": how much of the counters' time it gets where they rotate. The
		default is "normal".

*events*
	A list of events, and of objects with the keys below. The default is context-switches,
	cpu-migrations and page-faults.

	*event*
		A name from *pmu_exporter events* in any letter case, a sysfs alias (msr/tsc/), perf's terms
		(cpu/event=0x3c/ or NAME/cmask=1/), a raw code (r003c), a nanoBench spec
		(B7.01.MSR_RSP0=0x10001), a name with Intel's suffixes (NAME:c1:e1), libpfm4's EVENT:UMASK, or
		a tracepoint (sched:sched_move_numa). Add :u or :k to count only user or kernel code.

	*name*
		Its label, and its name in formulas. The default is the event as written. It may not be
		"seconds" or start with "builtin.".

An object in either list may also have these keys:

*cpu_id*
	A microarchitecture such as sapphire-rapids, or a POSIX extended regular expression for the whole
	of that name or of the CPU ID, with or without the stepping, such as
	"GenuineIntel-6-(96|9C)"; the model is in hex. Other CPUs skip the entry. Entries may share a
	name if no CPU matches more than one.

*optional*
	If true, an entry that this CPU lacks gets the status *unsupported* instead of stopping
	start-up. A built-in metric never stops it.

*event_sources*
	A list of vendors' files or folders: perf's pmu-events tree, Intel's perfmon, or nanoBench
	configs. Later ones win. They never change a built-in metric.

# WHERE TO MEASURE

*cpus*
	A list such as "0-3,8". CPUs that do not exist are ignored. The default is all.

*exclude_cpus*
	CPUs that are never touched: a list, "isolated" for those that the kernel isolates, or both, as
	in "isolated,0".

*guests*
	Whether the cores' hardware events count while a KVM guest runs: *include*, *exclude* or *auto*
	(the default). Unlike perf, *auto* includes guests. It excludes them only while the parameter
	enable_mediated_pmu of kvm_intel or kvm_amd is on, because an open event that includes guests
	then makes creating a VM fail. A module that loads later is noticed within 5 s. While guests are
	excluded, events with :G are *unsupported*. A change restarts the totals of hardware events.

*aggregate*
	One series per *host*, *socket*, *numa_node* (the default), *core* or *cpu*.

*cgroups*
	An object that turns on counts and ratios per cgroup. It needs a cgroup2 mount.

	*match*
		A list of globs over paths below the cgroup2 root. Children count towards the parent that
		matches, and all else towards "other". Only \*\* crosses a slash. Without this key, systemd's
		services, containers, pods, Slurm jobs and libvirt's virtual machines are found.

	*max*
		How many cgroups get their own series, from 1 to 100000. The default is 500. Past that,
		the busiest get them.

	*metrics*, *events*
		Lists of the ratios and events that are split per cgroup. The default is all but top-down.

	*placement*
		Whether each cgroup's CPU time and pages per NUMA node are exported, with a verdict. The
		default is true.

# TIMING

A time is a string with units: "100ms", "1.5s", "1m30s".

*slice*
	The mean time for which events hold the counters when they take turns, from 1ms to 1m. Left
	out, it is 100ms, lengthened as needed to keep the daemon under 2 % of one core.

*window*
	What the gauges average over, from 10ms to 1h. Left out, it is 30s, lengthened as needed to
	hold 16 rounds.

*correction*
	Whether counts that take turns are corrected by an event that is always on, which is opened
	for this if need be. The default is true.

*reserve_counters*
	General counters left free for other tools. The default is 0.

*duty*
	The share of time in which hardware events count, from 0.001 to 1. The default is 1.

# THE ENDPOINT

*listen*
	"127.0.0.1:10422" (the default), "[::1]:10422", "localhost:10422", or ":10422" for all
	addresses. A socket passed by systemd takes its place.

*tls*
	An object that turns on HTTPS, with *cert_file* and *key_file* in PEM format. With
	*client_ca_file*, a client needs a certificate signed by that authority.

*bearer_token_file*
	A file whose one line a client must send as its bearer token.

These files are reread on reload. If the service has *LoadCredential=*, their relative paths name
credentials, which systemd copies only at start: a new credential takes a restart.

# FORMULAS

A formula is written as perf's metrics are. It has numbers, + - \* / %, comparisons, & | ^,
parentheses, "a if c else b", min, max, d_ratio, has_event, source_count, strcmp_cpuid_str, events,
other metrics, and *seconds* or *duration_time*. The constants #num_cpus, #num_cores, #num_dies and
\#num_packages are those of the series' scope; #SMT_on, #core_wide, #has_pmem, #slots and
\#SYSTEM_TSC_FREQ are the host's.

An event with other characters than letters, digits and \_ . : goes in braces, as in {page-faults},
or has @ for each slash, as in msr@tsc@. In square brackets it is counted per second. A name is the
first of: an entry of *events*, a constant, an event, a metric of the config, a built-in metric and
a vendor's.

A formula's events from one PMU are counted together if they fit the counters at once, and else in
several turns. If it fits and is A / B, where each is a sum of events with non-negative weights, A
and B are also exported as counters. A formula that combines an uncore PMU with another PMU is only
a gauge for each socket.

# LIMITS

The file may have 1 MiB, 64 levels of nesting, 4096 events, 1024 metrics, 64 sources and 256 cgroup
globs. A formula may have 64 KiB, 128 levels of parentheses, 64 of references and 256 events.
A name may have 256 bytes, an event 1024 and a help text 4096. A host may export 1,000,000 series of events and
metrics.

# EXAMPLE

```
{
  "metrics": [
    "remote_dram_read_ratio",
    {"name": "branches_per_instruction",
     "expr": "branches / instructions"},
  ],
  "exclude_cpus": "isolated",
  "cgroups": {"match": ["/system.slice/*.service"]},
}
```

More are in /usr/share/pmu_exporter/examples.

# SEE ALSO

*pmu_exporter*(8), *systemd.exec*(5)

pmu_exporter(8) "pmu_exporter"

# NAME

pmu_exporter - export hardware counters and memory locality to Prometheus

# SYNOPSIS

*pmu_exporter* [*serve*] [_flag_]...

*pmu_exporter once* [_flag_]... [*--* _command_ [_argument_]...]

*pmu_exporter* *check*|*verify* [_flag_]...

*pmu_exporter* *events*|*metrics* [_flag_]... [_name_|_glob_]...

# DESCRIPTION

*pmu_exporter* counts hardware and software events on every CPU through
*perf_event_open*(2), and serves the counts and the ratios derived from them over HTTP. By default
it shows, for each NUMA node, what share of reads reaches DRAM, what share of those is remote, and
how long a read takes.

When the events outnumber the counters, they take turns. A formula's inputs from one PMU are
counted at the same instants wherever they fit. What cannot be measured is left out and gets a
status; it is never exported as zero.

# COMMANDS

*serve*
	Run the daemon in the foreground. This is the default.

*once*
	Count for a while, print the result and exit. It needs no config file. The window is the whole
	run, which lasts whole rounds, and it says so first if that is much longer than was asked. A
	terminal shows the progress.

	With *--* _command_ it counts the whole host, not the command alone, until the command ends or
	*--duration* has passed. Unless the config sets a slice, events then take turns every 10 ms,
	or more slowly on a large host.

*check*
	Validate the config and print the plan: groups, slots, share of time, series and descriptors.
	Then try it on this host, and give the cause and the remedy for whatever fails. With *--cpu* or
	*--dry-run* it only plans, under the same limits as the daemon, and lists what it could not verify.

*events* [_name_|_glob_]...
	List all events, or those that match, with their encodings. Letter case does not matter.

*metrics* [_name_|_glob_]...
	List the derived metrics of this CPU, or those that match, with formula, inputs, unit and method.
	Those of the vendors' files are listed as *vendor:*_name_, and a group's name lists its members.

*verify*
	Run small workloads whose answer is known, and compare the built-in metrics with it. Each check
	passes, fails, or is skipped with its reason. It takes less than 30 s, needs 64 MiB of free
	memory, and keeps off excluded and isolated CPUs. The JSON names the CPU, its microcode and the kernel,
	and nothing that identifies the host.

*reload*
	For the unit's *ExecReload=*: send SIGHUP to the daemon in *MAINPID*, which must run as the same
	user, and wait for its answer. The exit status is 2 if it refuses the config.

# OPTIONS

Write *--flag*=_value_ or *--flag* _value_. Flags beat the config file.

*--config.file* _file_
	The config; see *pmu_exporter-config*(5). By default it is /etc/pmu_exporter/config.json, or the
	built-in defaults if that file does not exist.

*--log.level* *debug*|*info*|*warn*|*error*
	What to log on standard error. The default is *info*.

*--web.listen-address* _address_
	For *serve*: where to listen, such as 127.0.0.1:10422 (the default), [::1]:10422, or
	:10422 for all addresses. It may be repeated, up to 8 times.

*--duration* _time_
	For *once*: how long to count, such as 500ms or 1m. The default is 5s.

*-e*, *--event* _event_[,_event_]...
	For *once*: count these events. It may be repeated. Together with *-M* it replaces both lists
	of the config, whose other keys stay in force.

*-M*, *--metric* _metric_[,_metric_]...|_name_=_formula_
	For *once*: measure these built-in or vendors' metrics, or one of your own. It may be repeated.

*--aggregate* *host*|*socket*|*numa_node*|*core*|*cpu*
	For *once*: which CPUs add up to one value.

*--strict*
	For *once*: exit 1 unless every event and metric has the status *ok*. For *check*: exit 1 also if
	anything is unsupported or could not be verified.

*--dry-run*
	For *check*: validate for this host, but open no event. It needs no privilege.

*--output* _file_
	For *once*: replace _file_ atomically. In the format *prometheus* it gets gauges only, for
	node_exporter's textfile folder. A link is refused, and *-* is the same as leaving this flag out.

*--cpu* _id_
	For *check*, *events* and *metrics*: answer for another CPU. The ID is spelled as perf spells it:
	GenuineIntel-6-55-4, AuthenticAMD-25-1, or an Arm MIDR such as 0x410fd0c0. A microarchitecture
	such as sapphire-rapids will do too. *check* takes several, repeated or with commas, and *all*.

*--source* _path_
	For *events*, *metrics*, *once* and *check*: also read this vendor's file or folder. It may be
	repeated; later sources win.

*--format* *table*|*json*|*tsv*|*prometheus*
	For all commands but *serve*. Only *once* has *prometheus*, which is its default; that of the
	others is *table*. Only *events* has *tsv*, whose first columns are name, config and config1.

*--help*, *--version*
	Print the usage or the version, and exit.

# ROUTES

*/metrics*
	The last snapshot, as Prometheus text or OpenMetrics. A scrape never disturbs counting.

*/*, */still*
	A status page: the metrics, the workloads, the plan, and each problem with its remedy. The first
	reloads itself every 15 seconds, and the second does not.

*/api/v1/status*
	What the status page shows, as JSON.

*/-/healthy*, */-/ready*
	For probes: whether the daemon answers, and whether it has a first sample.

# SIGNALS

*SIGHUP*
	Reread the config and the secrets. If they are bad, the old ones stay in force.

*SIGUSR1*, *SIGUSR2*
	Pause counting, which closes all events and so frees the counters for other tools; resume it.
	If both arrive before the daemon has taken either, their order is lost: it stays as it was, and
	logs a warning.

*SIGTERM*, *SIGINT*
	Stop. *once* prints what it has counted so far. If it runs a command, it leaves the signal to
	that command and waits for it.

*once* ignores SIGHUP, SIGUSR1 and SIGUSR2, since they are meant for the daemon.

# PRIVILEGES

Counting on every CPU needs CAP_PERFMON, or kernel.perf_event_paranoid at 0 or below. At level 3,
Debian's default, it needs CAP_SYS_ADMIN, which the drop-in cap-sys-admin.conf grants to the
service. Without the privilege the daemon still runs, and its events have the status *denied*. It
changes no sysctl.

Counting per cgroup also uses CAP_BPF. Without it the daemon reads records of context switches, which
a busy host loses.

# EXIT STATUS

*0*
	Done.

*1*
	Failed. For *check*: the host refuses something that was planned. For *verify*: a check failed,
	or none passed.

*2*
	Bad usage or a bad config.

If the command of *once* fails, the status is the command's: 126 if it cannot be run, and 127 if it
is not found. A signal that ends the command or the run gives 128 plus its number.

# ENVIRONMENT

*CREDENTIALS_DIRECTORY*
	Where relative paths of secrets start. systemd sets it for *LoadCredential=*.

Under systemd it also uses socket activation, readiness notification and the watchdog.

# FILES

/etc/pmu_exporter/config.json, /etc/pmu_exporter/config.json.d/\*.json
	The config and its drop-ins.

/usr/share/pmu_exporter/vendor
	Vendors' event files, read if the folder exists.

/usr/share/pmu_exporter/examples
	Commented configs. Beside this folder are prometheus (rules and alerts), grafana (dashboards)
	and systemd (the drop-in).

# EXAMPLES

See what this host can measure:

```
sudo pmu_exporter check
```

See where a job's cycles go:

```
sudo pmu_exporter once -M topdown -e LLC-misses --format table -- ./job
```

Find the DRAM events of Sapphire Rapids, from any machine:

```
pmu_exporter events --cpu GenuineIntel-6-8F 'OCR.*DRAM*'
```

Lend the counters to perf:

```
systemctl kill --signal=USR1 pmu_exporter
perf stat ./program
systemctl kill --signal=USR2 pmu_exporter
```

# SEE ALSO

*pmu_top*(1), *pmu_exporter-config*(5), *perf_event_open*(2), *perf-stat*(1)

The manual in /usr/share/doc/pmu-exporter lists every metric, and what each CPU can measure.

pmu_top(1) "pmu_exporter"

# NAME

pmu_top - show memory locality and hardware counters in a terminal

# SYNOPSIS

*pmu_top* [_flag_]...

# DESCRIPTION

*pmu_top* shows what a running *pmu_exporter*(8) measures: each NUMA node's share of remote DRAM
reads, top-down, bandwidth, the workloads with most remote reads, and each problem with its remedy.
It reads the daemon's _/api/v1/status_, opens no counter and needs no privilege.

The shaded part of a bar spans two standard errors each way, and *+-?* means that the error is not
known. A value with *>* or *<* is only a bound, and *-* is not measured. While the daemon does not
answer, the last numbers stay, marked *STALE*.

# OPTIONS

*--url* _url_
	The daemon's address; by default _http://127.0.0.1:10422_. A host's name alone will do. No
	proxy is used, and no redirect is followed.

*--once*
	Print all pages as plain text, and exit. This is the default without a terminal.

*--format* *text*|*json*
	With *json*, print the daemon's status once, with its workloads sorted and filtered.

*--interval* _time_
	The time between two requests, from 100ms to 1h; by default 2s.

*--sort* _key_
	Sort the workloads by *remote* (reads a second; the default), *share*, *cost*, *reads*,
	*cpus*, *memory*, *verdict* or *name*.

*--filter* _text_
	Show only workloads that have _text_ in their name, pod, cgroup, kind or verdict, in any
	letter case.

*--ca-file* _file_
	Trust only the authorities in this PEM file to sign the daemon's certificate.

*--cert-file* _file_, *--key-file* _file_
	A client certificate and its key, as PEM files with no passphrase.

*--bearer-token-file* _file_
	The file with the token that the daemon demands.

*--help*, *--version*
	Print that, and exit.

# KEYS

*1*, *2*, *3*, *Tab*
	Show the overview, every metric, or the problems.

*Up*, *Down*, *PgUp*, *PgDn*, *Home*, *End*, *k*, *j*, *g*, *G*
	Choose a workload, or scroll.

*Enter*
	Show where the workload runs, where its pages are, and its remedy.

*s*, *S*, *r*
	Sort by the next or the previous key, or reverse the order.

*/*
	Type a filter.

*Esc*
	Go back, or clear the filter.

*Space*
	Freeze the screen, or let it go on.

*?*
	Explain the keys and the columns.

*q*
	Quit.

# ENVIRONMENT

*NO_COLOR*
	If it is not empty, no colour is used.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Unless the locale is a UTF-8 one, only ASCII is drawn.

# EXIT STATUS

*0*
	It printed the status, or the user quit.

*1*
	The daemon did not answer, or the terminal cannot be drawn on.

*2*
	A flag or a file that it names is wrong.

# SEE ALSO

*pmu_exporter*(8), *numastat*(8), *top*(1)

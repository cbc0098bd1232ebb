#!/bin/bash
# Runs FOLDER/script.sh in a lab guest, with the functions below. usage: guest.sh BINARY FOLDER
# BINARY is in a build folder, in which the programs of tests/lab have been built too.
#
# The script works in a copy of FOLDER in memory, which is copied back at the end: on the fast
# clock, time leaps whenever the guest waits for a file of the host. It fails at its first error.
# shellcheck disable=SC2317 # The script calls the functions.
set -euo pipefail

# Starts the daemon on config.json. Any arguments go before it, as in: start_daemon taskset -c 1
start_daemon() {
    : >daemon.log
    "$@" pmu_exporter --config.file config.json 2>>daemon.log &
    DAEMON_PID=$!
    until URL=$(grep -o 'listening on http[^ ,;]*' daemon.log); do
        kill -0 "$DAEMON_PID"
        sleep 0.05
    done
    URL=${URL##* }
    URL=${URL%/metrics}
}

stop_daemon() {
    kill "$DAEMON_PID"
    wait "$DAEMON_PID"
}

# Puts the file $1 in place of config.json.
reload_daemon() {
    cat "$1" >config.json
    kill -HUP "$DAEMON_PID"
}

# Saves /metrics as $1.prom.
scrape() {
    wget -q -O "$1.prom" "$URL/metrics"
}

# Scrapes twice a second into the folder $1.series, until stop_scraping. That fails if a scrape did.
start_scraping() {
    SERIES=$1.series
    mkdir "$SERIES"
    scraper "${URL##*:}" series "$SERIES" &
    SCRAPER_PID=$!
}

stop_scraping() {
    : >"$SERIES/stop"
    wait "$SCRAPER_PID"
}

# Prints "NAME CPU COUNT" for each line "NAME [PMU/]CONFIG [CONFIG1]" of its input.
true_event_counts() {
    local name config cpu count
    while read -r name config; do
        for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
            { echo "${cpu##*cpu} $config" >&3 && read -r count _ <&3; } 3<>/proc/pmu-lab/truth
            echo "$name ${cpu##*cpu} $count"
        done
    done
}

# Saves the true counts as $1.traffic, $1.slots and $1.sockets, those of any events in events.txt
# as $1.events, and the register accesses as $1.msr.
save_truth() {
    cat /proc/pmu-lab/traffic >"$1.traffic"
    [[ ! -f events.txt ]] || true_event_counts <events.txt >"$1.events"
    cat /proc/pmu-lab/msr >"$1.msr"
    cat /proc/pmu-lab/sockets >"$1.sockets"
    cat /proc/pmu-lab/slots >"$1.slots"
}

snapshot() {
    scrape "$1"
    save_truth "$1"
}

# Totals advance once a round. This takes the snapshot $1 within about 20 ms of that, so that
# they can be compared with the true counts. On a hybrid, each kind of core has rounds of its own:
# $2 chooses one by the start of a series that grows with them.
snapshot_after_round() {
    scraper "${URL##*:}" change "${2:-pmu_exporter_rounds_total}" "$1.prom"
    save_truth "$1"
}

set_load() {
    echo "$1" >/proc/pmu-lab/load
}

# It holds for the events that start afterwards.
set_fault() {
    echo "$1" >/proc/pmu-lab/fault
}

# Makes every energy register wrap within $1 seconds. No energy event may be open.
wrap_energy_within() {
    echo "$1" >/proc/pmu-lab/wrap
}

# usage: set_online CPU 0|1
set_online() {
    echo "$2" >"/sys/devices/system/cpu/cpu$1/online"
}

# Takes a file of the host into the guest's memory, with every link on the way to it. The page cache
# is not enough: each open, close and link would still wait for the host.
copy_into_memory() {
    local parts part folder='' target
    IFS=/ read -ra parts <<<"${1#/}"
    for part in "${parts[@]}"; do
        if [[ -L $folder/$part && -z ${copied_links[$folder/$part]:-} ]]; then
            copied_links[$folder/$part]=yes
            touch -h "$folder/$part" # Any change makes the overlay copy it.
            target=$(readlink "$folder/$part")
            [[ $target == /* ]] || target=$folder/$target
            copy_into_memory "$target"
        fi
        folder+=/$part
    done
    touch -c "$1"
}

# Takes programs and their libraries into memory, so that no time leaps while they run.
preload() {
    local path library
    for path in $(type -P "$@"); do
        copy_into_memory "$path"
        for library in $(LD_TRACE_LOADED_OBJECTS=1 "$path" | grep -o '/[^ ]*'); do
            copy_into_memory "$library"
        done
    done
}

# Prints how often the guest has waited for a file of the host. virtio0 is the console.
count_host_waits() {
    awk '/virtio[12]/ { for (i = 2; $i ~ /^[0-9]+$/; i++) n += $i } END { print n }' /proc/interrupts
}

finish() {
    local status=$?
    [[ $status == 0 || ! -f /run/work/daemon.log ]] || cat /run/work/daemon.log >&2
    cp -r /run/work/. "$results"
}

results=$2
declare -A copied_links
mkdir /run/bin
cp /bin/busybox /run/bin
cp "$1" /run/bin/pmu_exporter
cp "${1%/*/*}"/tests/lab/{crowd,faulters,reader,scraper,service} /run/bin
for applet in awk cat grep mkdir mkfifo readlink sleep touch wget; do
    /run/bin/busybox ln -s busybox "/run/bin/$applet"
done
PATH=/run/bin:/usr/sbin:/usr/bin
export LC_ALL=C
# The host's event files would change the results, and each reload would wait for them.
vendor=/usr/share/pmu_exporter/vendor
[[ ! -d $vendor ]] || /run/bin/busybox mount -t tmpfs none "$vendor"
copy_into_memory /etc/ld.so.cache
copy_into_memory /etc/localtime # For the Date of a reply.
preload /bin/bash pmu_exporter

cp -r "$results" /run/work
cd /run/work
trap finish EXIT
# shellcheck source=/dev/null
source ./script.sh

"""The installed unit and its drop-in under a real systemd, at each perf_event_paranoid."""

import pytest

from harness.lab import DRAM
from harness.process import run as run_program

pytestmark = pytest.mark.xdist_group("privileges")

DROP_IN = "/usr/local/share/pmu_exporter/systemd/cap-sys-admin.conf"
CAP_SYS_ADMIN, CAP_PERFMON, CAP_BPF = 21, 38, 39

# The guest sees the host's files, so systemd gets folders that hold none of the host's units.
# Time leaps while it waits for a file of the host, so nothing may time out.
BOOT_SYSTEMD = """
mount -t tmpfs none /etc/systemd
mkdir -p /etc/systemd/system /run/no-generators /sys/fs/cgroup/job/systemd
cp /lib/systemd/system/systemd-journald{.service,.socket} /etc/systemd/system
printf '[Unit]\\nWants=systemd-journald.service\\n' >/etc/systemd/system/sysinit.target
printf '[Journal]\\nStorage=volatile\\nReadKMsg=no\\n' >/etc/systemd/journald.conf
printf '[Manager]\\nDefaultTimeoutStartSec=infinity\\n' >/etc/systemd/system.conf
export SYSTEMD_BUS_TIMEOUT=1d
preload /lib/systemd/systemd /lib/systemd/systemd-journald systemctl journalctl
(
    echo 0 >/sys/fs/cgroup/job/systemd/cgroup.procs
    exec env -i container=pmu-lab SYSTEMD_GENERATOR_PATH=/run/no-generators \\
        SYSTEMD_UNIT_PATH=/etc/systemd/system:/usr/local/lib/systemd/system \\
        unshare --pid --cgroup --fork --mount-proc sh -c '
            umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup &&
            exec /lib/systemd/systemd --unit=sysinit.target'
) >systemd.log 2>&1 &
until [[ -S /run/systemd/private ]]; do kill -0 $! && sleep 0.5; done
INIT_PID=$(sort -n /sys/fs/cgroup/job/systemd/init.scope/cgroup.procs | tail -n 1)
inside() {
    nsenter --target "$INIT_PID" --pid --mount --cgroup "$@"
}
"""

SCRIPT = f"""
URL=http://127.0.0.1:10422
# usage: try NAME LEVEL
try() {{
    echo "$2" >/proc/sys/kernel/perf_event_paranoid
    inside systemctl restart pmu_exporter || {{ inside journalctl >&2 && false; }}
    observe "$1"
}}
observe() {{
    sleep 35
    snapshot "$1"
    inside systemctl show pmu_exporter >"$1.unit"
    inside cat "/proc/$(sed -n s/^MainPID=//p "$1.unit")/status" >"$1.process"
    inside journalctl --output=cat >"$1.log" \\
        "_SYSTEMD_INVOCATION_ID=$(sed -n s/^InvocationID=//p "$1.unit")"
}}
check_with() {{
    setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps="+$1" --ambient-caps="+$1" \\
        pmu_exporter check >"check.$1.txt" 2>&1 && echo 0 >"check.$1.status" ||
        echo $? >"check.$1.status"
}}
# As a pod runs the image's program: the grant is only a bound on the file's capabilities.
check_in_container() {{
    cp /usr/local/bin/pmu_exporter /usr/local/bin/in_image
    setcap cap_perfmon,cap_bpf,cap_sys_admin=p /usr/local/bin/in_image
    container=oci setpriv --reuid=65534 --regid=65534 --clear-groups --bounding-set="-all,+$1" \\
        /usr/local/bin/in_image once --duration 1s -e page-faults >"container.$1.txt" 2>&1 || true
}}

try perfmon_at_2 2
try perfmon_at_3 3
check_with perfmon
check_with sys_admin
check_in_container perfmon
check_in_container sys_admin
echo 2 >/proc/sys/kernel/perf_event_paranoid
observe lowered_to_2

mkdir /etc/systemd/system/pmu_exporter.service.d
ln -s {DROP_IN} /etc/systemd/system/pmu_exporter.service.d/
inside systemctl daemon-reload
try drop_in_at_3 3
inside systemctl stop pmu_exporter
inside systemctl show pmu_exporter >stopped.unit
"""


@pytest.fixture(scope="module")
def run(lab, plain_binary, tmp_path_factory):
    staged = tmp_path_factory.mktemp("staged")
    build = plain_binary.parents[1]
    run_program("meson", "install", "--no-rebuild", "-C", build, "--destdir", staged)
    install = f"""
        mount -t tmpfs -o mode=755 none /usr/local
        mount -t tmpfs -o mode=755 none /etc/pmu_exporter
        cp -r {staged}/usr/local/{{bin,lib,share}} /usr/local
        cp {staged}/etc/pmu_exporter/config.json /etc/pmu_exporter
        """
    return lab("haswell-ep", "mkdir -p /etc/pmu_exporter" + install + BOOT_SYSTEMD + SCRIPT)


def fields(text, separator):
    return dict(line.split(separator, 1) for line in text.splitlines() if separator in line)


def check_service(run, name, capabilities):
    process = fields(run.text(f"{name}.process"), ":\t")
    unit = fields(run.text(f"{name}.unit"), "=")
    assert int(process["CapEff"], 16) == sum(1 << bit for bit in capabilities)
    assert "0" not in process["Uid"].split()
    assert process["Seccomp"] == "2"
    assert (unit["SubState"], unit["NRestarts"]) == ("running", "0")
    return unit["StatusText"]


@pytest.mark.parametrize(
    "name, capabilities",
    [
        ("perfmon_at_2", [CAP_PERFMON, CAP_BPF]),
        ("lowered_to_2", [CAP_PERFMON, CAP_BPF]),
        ("drop_in_at_3", [CAP_PERFMON, CAP_BPF, CAP_SYS_ADMIN]),
    ],
)
def test_the_service_counts(run, name, capabilities, assert_near):
    assert check_service(run, name, capabilities).endswith("; counting")
    scrape, traffic = run.scrape(name), run.traffic(name)
    assert scrape.by("status", "pmu_event_status").keys() == {"ok"}
    for socket in traffic.sockets:
        requests = ("demand_read", "prefetch_read")
        truth = traffic.share("remote_dram", DRAM, socket=socket, request=requests)
        assert_near(scrape.value("pmu_remote_dram_read_ratio", socket=socket), truth, 0.5, socket)


def test_at_level_3_cap_perfmon_is_refused_and_the_log_names_the_drop_in(run):
    assert "EACCES" in check_service(run, "perfmon_at_3", [CAP_PERFMON, CAP_BPF])
    scrape = run.scrape("perfmon_at_3")
    assert scrape.by("status", "pmu_event_status").keys() == {"denied"}
    assert scrape.by("status", "pmu_derived_status").keys() == {"denied"}
    assert not scrape.names & {"pmu_events_total", "pmu_dram_read_ratio"}
    assert run.text("perfmon_at_3.log").count(DROP_IN) == 1


def test_at_level_3_check_names_the_drop_in(run):
    assert run.text("check.perfmon.status") == "1\n"
    assert DROP_IN in run.text("check.perfmon.txt")
    assert run.text("check.sys_admin.status") == "0\n"
    assert DROP_IN not in run.text("check.sys_admin.txt")


def test_it_stops_cleanly(run):
    unit = fields(run.text("stopped.unit"), "=")
    assert (unit["ActiveState"], unit["Result"]) == ("inactive", "success")


def test_at_level_3_a_container_is_told_to_add_sys_admin_and_then_counts(run):
    refused = run.text("container.perfmon.txt")
    assert 'status="denied"' in refused and "add SYS_ADMIN to securityContext" in refused
    assert '{event="page-faults",status="ok"}' in run.text("container.sys_admin.txt")

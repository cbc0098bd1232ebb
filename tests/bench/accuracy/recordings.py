"""Records what real programs count in each millisecond, for the simulated kernel to replay."""

import os
import pathlib
import shutil
import tempfile
from functools import partial

from harness import ROOT
from harness.process import run

SECONDS = 47  # No multiple of a window or a round.
LONG_SECONDS = 2111  # Longer than 64 windows of 30 s, the most that a bar remembers.

COMPILE = """
end=$((SECONDS + {seconds}))
while :; do
    for file in {root}/lib/*/*.c; do
        gcc -O2 -D_GNU_SOURCE -I{root}/lib -c -o /dev/null "$file" 2>/dev/null
        ((SECONDS <= end)) || exit 0
    done
done
"""

# The server listens on a socket in its own folder, and on no port.
SERVER = """
set -e
pg_ctl --silent --wait -D data -l log -o "-h '' -k $PWD" start
trap 'pg_ctl --silent --wait -D data -m fast stop' EXIT
"""
LOAD_TABLES = 'pgbench -h "$PWD" --initialize --scale 10 --quiet postgres\n'
BENCHMARK = 'pgbench -h "$PWD" --client 4 --time {seconds} postgres\n'


def record(programs, seconds, command, **options):
    command = programs / "record_counts", 1000 * seconds, *command
    return run(*command, timeout=seconds + 300, **options).stdout


def record_database(programs, before, recorded, seconds=SECONDS):
    tools = max(pathlib.Path("/usr/lib/postgresql").glob("*/bin"))
    as_user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    prefix = [*(as_user if os.geteuid() == 0 else []), "env", f"PATH={tools}:/usr/bin:/bin"]
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        run(*prefix, "initdb", "--no-sync", "-D", "data", cwd=folder)
        run(*prefix, "bash", "-c", SERVER + before, cwd=folder)
        script = SERVER + recorded.format(seconds=seconds)
        return record(programs, seconds, [*prefix, "bash", "-c", script], cwd=folder)


def record_compile(programs):
    return record(programs, SECONDS, ["bash", "-c", COMPILE.format(root=ROOT, seconds=SECONDS)])


record_benchmark = partial(record_database, before=LOAD_TABLES, recorded=BENCHMARK)

SHORT = {
    "compile": record_compile,
    "database": record_benchmark,
    "import": partial(record_database, before="", recorded=LOAD_TABLES + BENCHMARK),
}
LONG = {"long database": partial(record_benchmark, seconds=LONG_SECONDS)}


def ensure(programs, folder, recorders):
    """Returns the files, and records those that are not in the folder yet."""
    folder.mkdir(exist_ok=True)
    for name, recorder in recorders.items():
        if not (folder / name).exists():
            (folder / name).write_text(recorder(programs))
    return [folder / name for name in recorders]

"""A service for the cgroup tests. usage: cgroup_worker.py CPU

It takes one command from each line of its input, and answers each when it is done.
"""

import mmap
import os
import pathlib
import sys
import time

held = []


def touch(count, pause_seconds=0):
    batch = 250
    for _ in range(int(count) // batch):
        with mmap.mmap(-1, batch * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as memory:
            memory[:: mmap.PAGESIZE] = b"x" * batch
        if pause_seconds:
            time.sleep(float(pause_seconds))


def join_and_touch(folder, count):
    """As a shell or systemd starts a service: the task moves itself, and goes straight on."""
    pathlib.Path(folder, "cgroup.procs").write_text("0")
    touch(count)


def ping_pong(count, folder):
    """Switches twice for each count, with a child in that cgroup."""
    there, back = os.pipe(), os.pipe()
    child = os.fork()
    if child:
        pathlib.Path(folder, "cgroup.procs").write_text(str(child))
    for _ in range(int(count)):
        if child:
            os.write(there[1], b"x")
            os.read(back[0], 1)
        else:
            os.write(back[1], os.read(there[0], 1))
    if not child:
        os._exit(0)
    os.waitpid(child, 0)


def relay(count, every, source, target):
    """Passes a byte from one FIFO to another, and touches a page at every so many turns."""
    source, target = os.open(source, os.O_RDWR), os.open(target, os.O_RDWR)
    with mmap.mmap(-1, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as memory:
        for turn in range(int(count)):
            os.write(target, os.read(source, 1))
            if turn % int(every) == 0:
                memory[0] = 1
                memory.madvise(mmap.MADV_DONTNEED)


def hold(size):
    """Keeps so many bytes in memory."""
    held.append(b"x" * int(size))


def spin(seconds):
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        pass


def tour(folder):
    """Joins each cgroup below that one in turn."""
    for procs in pathlib.Path(folder).glob("*/cgroup.procs"):
        procs.write_text("0")


os.sched_setaffinity(0, {int(sys.argv[1])})
print("ready", flush=True)
for line in sys.stdin:
    command, *arguments = line.split()
    globals()[command](*arguments)
    print("done", flush=True)

"""Runs programs, and treats a crash or a sanitizer's report as a failure."""

import json
import os
import re
import signal
import subprocess
import urllib.error
import urllib.request

from harness import PATIENCE_SECONDS, wait_until

SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|: runtime error: ")


def environment(extra=None):
    """Ours, without what a service manager, a pod or a proxy setting would bring in."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not re.fullmatch(
            r"NOTIFY_SOCKET|(WATCHDOG|LISTEN|KUBERNETES)_.*|container|(?i:.*_proxy)", name
        )
    }
    return {**inherited, "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1", **(extra or {})}


def run(*command, status=0, env=None, timeout=PATIENCE_SECONDS, **options):
    """Returns the finished process, with its output as text. status=None accepts any exit."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [str(word) for word in command],
        env=environment(env),
        timeout=timeout,
        encoding="utf-8",
        errors="backslashreplace",
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )
    report = f"{result.args} gave {result.returncode}:\n{result.stdout}\n{result.stderr}"
    assert result.returncode >= 0 and not SANITIZER_REPORT.search(result.stderr or ""), report
    assert status is None or result.returncode == status, report
    return result


def write_file(path, content):
    """Replaces the file at once with bytes, text, or else the JSON of the content."""
    if not isinstance(content, (bytes, str)):
        content = json.dumps(content, indent=2)
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return draft.replace(path)


def http_get(url, headers=None, tls=None):
    """Returns the status, the headers and the body. tls is an ssl.SSLContext."""
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    try:
        response = opener.open(
            urllib.request.Request(url, headers=headers or {}), timeout=PATIENCE_SECONDS
        )
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.headers, response.read()


class Server:
    """A program in the background, with its output in a file."""

    def __init__(self, command, log_file, env=None, **options):
        self.log_file = log_file
        with open(log_file, "wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **options,
            )
        self.pid = self.process.pid
        self.stopped = False

    @property
    def log(self):
        return self.log_file.read_text(errors="backslashreplace")

    def wait_for_log(self, pattern, start=0, interval=0.01):
        """Returns the first match of a regular expression, from that offset in the log on."""

        def search():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log[start:])
            assert match or not ended, f"exit {self.process.returncode}:\n{self.log}"
            return match

        return wait_until(search, f"{pattern!r} in {self.log_file}", interval=interval)

    def send_signal(self, number):
        self.process.send_signal(number)

    def stop(self, number=signal.SIGTERM, status=0):
        """Ends the program, which must exit cleanly. Does nothing the second time."""
        if self.stopped:
            return
        self.stopped = True
        self.send_signal(signal.SIGCONT)
        self.send_signal(number)
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
        assert self.process.returncode == status, f"exit {self.process.returncode}:\n{self.log}"
        assert not SANITIZER_REPORT.search(self.log), self.log

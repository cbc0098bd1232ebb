"""A program on a terminal of tmux's, seen as its user sees it."""

import re
import shlex

from harness import wait_until
from harness.process import run


class Terminal:
    """A tmux server of its own, with one pane. The pane stays when the program has ended."""

    def __init__(self, socket, command, width=80, height=24, env=None):
        self.socket = socket
        settings = {"TERM": "screen", "LC_ALL": "C.UTF-8", "NO_COLOR": "", **(env or {})}
        words = ["env", *(f"{name}={value}" for name, value in settings.items()), *command]
        epilogue = 'echo "exit $?"; stty -a | grep -ow -- "-*echo"; cat'
        line = f"trap : INT; {shlex.join(map(str, words))}; {epilogue}"
        self.tmux("set", "-g", "status", "off", ";", "set", "-s", "escape-time", 0, ";",
                  "new-session", "-d", "-x", width, "-y", height, "sh", "-c", line)

    def tmux(self, *words):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words).stdout

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def press(self, *keys):
        """Takes tmux's names, such as Enter, or text to type."""
        self.tmux("send-keys", *keys)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self

    def wait_for(self, pattern):
        """Returns the first screen that matches, and that has stopped changing."""
        screens = [None]

        def matches():
            screens.append(self.screen())
            return screens[-1] == screens[-2] and re.search(pattern, screens[-1], re.M)

        try:
            wait_until(matches, f"{pattern!r} on the screen")
        finally:
            print(screens[-1])
        return screens[-1]

    def close(self):
        self.tmux("kill-server")

"""Systems of several Debian releases, each with all that scripts/package needs."""

import pytest

from harness import ROOT, host
from harness.container import debian_root

# Beside the lists in scripts/packages. Debian 11 has no source of a Linux that is new enough, and
# tests/slow builds the events package of Debian 12.
EXTRA_PACKAGES = {
    "bullseye": [],
    "bookworm": [],
    "trixie": ["linux-source-6.12", "rpm"],
}


def listed(name):
    lines = (ROOT / f"scripts/packages/{name}.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


@pytest.fixture
def boot_builder(boot_container):
    """boot_builder(suite, folder, ...) boots that release, which sees the checkout and folders."""
    host.require_counting()

    def boot(suite, *binds):
        packages = ["systemd", "dbus", "curl", *listed("build"), *listed("package")]
        root = debian_root(suite, ",".join(packages + EXTRA_PACKAGES[suite]))
        return boot_container(ROOT, *binds, root=root)

    return boot

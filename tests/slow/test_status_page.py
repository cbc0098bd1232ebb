"""The status page in a real browser. `-- -k status_page -rP` prints where the screenshots are."""

import platform
import re

import pytest

from harness import wait_until
from harness.browser import Browser
from harness.lab import DRAM
from harness.process import run

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "<script>document.title='run'</script><img src=x> &amp; \"quotes\" </p><b id='injected'>"
PHONE, TABLET, DESKTOP = 360, 940, 1280
READABLE_CONTRAST = 4.5


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def page_of_512_cpus(binary, tmp_path_factory):
    """A made-up host with services, bandwidth and a problem."""
    build, program = binary.parents[1], "tests/unit/status_page/print_sample_page"
    run("ninja", "-C", build, program, timeout=600)
    path = tmp_path_factory.mktemp("page") / "index.html"
    path.write_text(run(build / program, 512).stdout)
    return path.as_uri()


def fits_the_screen(browser):
    return browser.evaluate("document.documentElement.scrollWidth <= innerWidth")


def percentages(text):
    return [float(number) / 100 for number in re.findall(r"([\d.]+) %", text)]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_a_large_host_is_readable(browser, page_of_512_cpus, tmp_path, width, scheme):
    browser.open(page_of_512_cpus, width, scheme)
    browser.save_screenshot(tmp_path / "page.png")
    assert browser.texts("#cpus details[open] li") == [str(cpu) for cpu in range(512)]

    browser.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert fits_the_screen(browser)
    contrast, element = browser.worst_contrast()
    assert contrast >= READABLE_CONTRAST, element
    red = int(re.search(r"\d+", browser.evaluate("getComputedStyle(document.body).background"))[0])
    assert (red < 128) == (scheme == "dark")


@pytest.mark.parametrize("width", [PHONE, TABLET, DESKTOP])
def test_workloads_with_many_metrics_need_no_scrolling(browser, page_of_512_cpus, width):
    browser.open(page_of_512_cpus, width)
    first, *_ = rows = browser.texts("#services tbody")
    assert len(rows) == 4 and first.startswith("database.service memory_elsewhere")
    assert "14 M 8 M 57.1 %" in first and "custom_long_name_15_ratio" in first
    assert browser.texts("#services .idle") == ["2 idle"]

    overflowing = browser.evaluate(
        "[...document.querySelectorAll('#services :is(.card, table, th, td, li)')]"
        ".filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML.slice(0, 80))"
    )
    assert overflowing == [] and fits_the_screen(browser)


def test_the_names_of_rows_stand_under_their_heading(browser, page_of_512_cpus):
    browser.open(page_of_512_cpus, DESKTOP)
    assert "Memory, read" in browser.texts("#sockets tr > :first-child")
    sides = browser.evaluate(
        "[...document.querySelectorAll('.list tr > :first-child')]"
        ".map(cell => getComputedStyle(cell).textAlign)"
    )
    assert set(sides) == {"left"}


def test_the_page_refreshes_itself_until_it_is_held_still(browser, start_daemon):
    daemon = start_daemon({"metrics": [], "events": ["page-faults"]})
    daemon.scrape_until(lambda scrape: scrape.event_status("page-faults") != "pending")
    browser.open(daemon.url + "/")
    assert browser.texts("h1") == [f"{platform.node()} pmu_exporter"]
    browser.evaluate("window.isFirst = true")
    wait_until(lambda: not browser.evaluate("window.isFirst"), "a refresh", interval=1)

    for path, n_refreshes in ("/still", 0), ("/", 1):
        browser.open(browser.evaluate("document.querySelector('#age a').href"))
        assert browser.evaluate("location.pathname") == path
        assert len(browser.texts("meta[http-equiv=refresh]")) == n_refreshes


def test_the_daemons_page_is_self_contained_and_keeps_markup_as_text(
    browser, start_daemon, tmp_path
):
    daemon = start_daemon(
        {
            "events": [{"name": MARKUP, "event": "page-faults"}],
            "metrics": [
                "remote_dram_read_ratio",
                {"name": "faults_per_second", "expr": "{page-faults} / seconds", "help": MARKUP},
            ],
        }
    )
    scrape = daemon.scrape_until(lambda s: s.metric_status("custom_faults_per_second") != "pending")
    browser.open(daemon.url + "/still", PHONE)
    browser.save_screenshot(tmp_path / "page.png")

    assert MARKUP in browser.texts(".metric .note")
    assert browser.texts("script, img, #injected") == []
    assert browser.evaluate("document.title") == f"{platform.node()} · pmu_exporter"
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0
    assert browser.evaluate("document.querySelector('nav a').href") == daemon.url + "/metrics"
    assert fits_the_screen(browser)
    # The server's content security policy must let the styles through.
    assert browser.evaluate("getComputedStyle(document.querySelector('header')).display") == "flex"

    status = scrape.metric_status("remote_dram_read_ratio")
    if status in ("no_pmu", "unsupported", "denied"):
        (summary,) = browser.texts("#summary")
        assert f"Not measured {status}" in summary and "%" not in summary
        assert any("Remedy:" in problem for problem in browser.texts("#problems li"))


def test_the_page_shows_the_labs_truth(browser, lab, tmp_path):
    guest = lab(
        "haswell-ep",
        'start_daemon; save_truth a; sleep 32; wget -q -O page.html "$URL/still"; save_truth b',
        config={"aggregate": "cpu"},
        cpus=8,
    )
    truth = guest.traffic("b") - guest.traffic("a")
    reads = {"request": ("demand_read", "prefetch_read")}
    browser.open((guest.folder / "page.html").as_uri(), DESKTOP)
    browser.save_screenshot(tmp_path / "page.png")

    def remote_share(**where):
        return pytest.approx(truth.share("remote_dram", DRAM, **reads, **where), abs=0.003)

    share, trust, _ = browser.texts(".big")
    assert percentages(share) == [remote_share()]
    assert trust == "Not confirmed"
    assert "on emulated counters, not on hardware" in browser.texts(".answer")[1]

    for socket, legend in zip(truth.sockets, browser.texts(".legend"), strict=True):
        shares = [truth.share(it, socket=socket, **reads) for it in ("local_dram", "remote_dram")]
        assert percentages(legend) == pytest.approx([1 - sum(shares), *shares], abs=0.003)

    cells = browser.texts("#cpus details[open] li b")
    assert percentages(" ".join(cells)) == [remote_share(cpu=cpu) for cpu in truth.cpus]

    drawn = browser.evaluate(
        "[...document.querySelectorAll('.metric')]"
        ".filter(card => card.innerText.startsWith('remote_dram_read_ratio'))"
        ".flatMap(card => [...card.querySelectorAll('.track i')])"
        ".map(bar => bar.getBoundingClientRect().width / bar.parentElement.clientWidth)"
    )
    assert drawn == [remote_share(socket=socket) for socket in truth.sockets]

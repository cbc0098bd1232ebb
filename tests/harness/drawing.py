"""Draws a dashboard with Grafana's libraries in Chromium, and finds text that is cut off."""

import fcntl
import hashlib
import pathlib
import shutil
import tempfile

from harness import CACHE, ROOT
from harness.process import run

SOURCE = ROOT / "tests/slow/grafana_drawing"

ROW_HEIGHT, GAP = 38, 8
FONTS = pathlib.Path("/usr/share/fonts/opentype/inter")
PAGE = """<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="draw.css">
<div id="root"></div><script src="draw.js"></script>
"""

# Each text must lie within its panel, its table cell, and whatever else hides its overflow. Only
# what the user can scroll down to may be out of sight. Axes are pictures, and are not checked.
CUT_TEXTS = """
const cut = [];
for (const panel of document.querySelectorAll(".panel")) {
    const walker = document.createTreeWalker(panel, NodeFilter.SHOW_TEXT);
    for (let text; (text = walker.nextNode()); ) {
        const range = document.createRange();
        range.selectNodeContents(text);
        const box = range.getBoundingClientRect();
        if (!text.data.trim() || !box.width) continue;
        let canScroll = false, isCut = false;
        for (let it = text.parentElement; panel.contains(it); it = it.parentElement) {
            const style = getComputedStyle(it), frame = it.getBoundingClientRect();
            const confines = it == panel || it.matches("[role=gridcell], [role=columnheader]");
            if (confines || style.overflowX != "visible")
                isCut ||= box.left < frame.left - 1 || box.right > frame.right + 1;
            canScroll ||= ["auto", "scroll"].includes(style.overflowY);
            if (!canScroll && (confines || style.overflowY != "visible"))
                isCut ||= box.top < frame.top - 3 || box.bottom > frame.bottom + 3;
        }
        if (isCut) cut.push([panel.dataset.title, text.data]);
    }
    // A table does not draw the columns that are out of view.
    for (const table of panel.querySelectorAll("[role=grid]"))
        if (table.scrollWidth > table.clientWidth + 1)
            cut.push([panel.dataset.title, "the last columns"]);
}
return cut;
"""


def _build(folder):
    assert FONTS.is_dir(), "install fonts-inter: with another font, the widths would be wrong"
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        work = pathlib.Path(name)
        shutil.copytree(SOURCE, work, dirs_exist_ok=True)
        flags = ("--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
        run("npm", "ci", *flags, cwd=work, timeout=900)
        run("node", "bundle.mjs", cwd=work, timeout=300)
        fonts = work / "out/public/fonts/inter"  # Where Grafana's styles look.
        fonts.mkdir(parents=True)
        for face in "Inter-Regular", "Inter-Medium":
            shutil.copy(FONTS / f"{face}.otf", fonts / f"{face}.woff2")
        (work / "out/index.html").write_text(PAGE)
        (work / "out").rename(folder)


def page():
    """The page that draws. It is built once for each state of its source."""
    sources = b"".join(path.read_bytes() for path in sorted(SOURCE.glob("*.*")))
    digest = hashlib.sha256(sources + PAGE.encode()).hexdigest()[:16]
    folder = CACHE / f"pmu_exporter/grafana-drawing-{digest}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(folder.parent / "grafana-drawing.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            _build(folder)
    return folder / "index.html"


def draw(browser, board, width):
    """Shows an OpenDashboard."""
    panels = board.laid_out()
    # All must be in the window, since a table outside it draws nothing.
    height = max(it["gridPos"]["y"] + it["gridPos"]["h"] for it in panels) * ROW_HEIGHT + GAP
    browser.open(page().as_uri(), width, "dark", height)
    script = "const done = arguments[3]; draw(...arguments).then(done, e => done(e.stack));"
    error = browser.driver.execute_async_script(script, panels, board.start, board.now)
    assert error is None, error


def cut_texts(browser):
    """Pairs of a panel's title and a text in it."""
    return [tuple(pair) for pair in browser.driver.execute_script(CUT_TEXTS)]

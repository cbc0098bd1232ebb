"""Headless Chromium, and what a test can ask of a page that it shows."""

import base64
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-proxy-server --hide-scrollbars"
).split()

# WCAG's contrast of each text against the nearest background that is not transparent.
CONTRASTS = """
const channels = colour => colour.match(/[\\d.]+/g).map(Number);
const luminance = colour => channels(colour).slice(0, 3)
    .map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
const background = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? background(element.parentElement) : colour;
};
const hasText = element => [...element.childNodes].some(n => n.nodeType == 3 && n.data.trim());
return [...document.body.querySelectorAll("*")].filter(hasText).map(element => {
    const text = luminance(getComputedStyle(element).color) + 0.05;
    const behind = luminance(background(element)) + 0.05;
    return [Math.max(text / behind, behind / text), element.outerHTML.slice(0, 80)];
});
"""


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.ignore_local_proxy_environment_variables()
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, *sandbox, f"--user-data-dir={profile}"]:
            options.add_argument(flag)
        service = Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)

    def close(self):
        self.driver.quit()

    def open(self, url, width=1200, scheme="light", height=800):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.get(url)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector):
        """What each matching element shows, with plain spaces."""
        texts = self.evaluate(
            "[...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector
        )
        return [" ".join(text.split()) for text in texts]

    def worst_contrast(self):
        """The ratio, and the element that has it."""
        return min(self.driver.execute_script(CONTRASTS))

    def save_screenshot(self, path):
        width, height = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        shot = self.driver.execute_cdp_cmd(
            "Page.captureScreenshot", {"clip": clip, "captureBeyondViewport": True}
        )
        path.write_bytes(base64.b64decode(shot["data"]))
        print(f"screenshot: {path}")

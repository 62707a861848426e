"""Debian's Chromium, which can reach nothing but loopback."""

import contextlib
import shutil

from support.needs import need


@contextlib.contextmanager
def page(folder, width=1200, height=900):
    from playwright.sync_api import sync_playwright

    need("chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--proxy-server=127.0.0.1:1", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            env={"HOME": str(folder), "PATH": "/usr/bin:/bin"},
        )
        try:
            yield browser.new_page(viewport={"width": width, "height": height})
        finally:
            browser.close()

"""The console in real Chromium."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.cell import PASSWORD

SIZES = {
    "desktop": {"viewport": {"width": 1360, "height": 860}},
    "phone": {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True},
}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-proxy-server",
]


def chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launched():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


def visit(context, url):
    """Script errors and breaches of the page's policy are kept in `page.faults`."""
    page = context.new_page()
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("console", lambda said: "Policy" in said.text and page.faults.append(said.text))
    page.goto(url)
    return page


def sign_in(page, name="olga"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("body")).to_have_attribute("data-link", "up")
    return page

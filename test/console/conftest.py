import os

import pytest

from support import browser as browsers


@pytest.fixture(scope="module")
def browser():
    if not browsers.chromium() and not os.environ.get("CI"):
        pytest.skip("needs Chromium on PATH, or named in CHROMIUM")
    with browsers.launched() as running:
        yield running


@pytest.fixture
def open_page(browser):
    """Pages in contexts of their own. None may have had a script error by the end."""
    contexts, pages = [], []

    def open_one(url, size="desktop", **options):
        contexts.append(browser.new_context(**browsers.SIZES[size], **options))
        pages.append(browsers.visit(contexts[-1], url))
        return pages[-1]

    yield open_one
    for context in contexts:
        context.close()
    assert [fault for page in pages for fault in page.faults] == []


@pytest.fixture(params=list(browsers.SIZES))
def size(request):
    return request.param


@pytest.fixture
def page(cell, open_page, size):
    return browsers.sign_in(open_page(cell.agent.url, size))

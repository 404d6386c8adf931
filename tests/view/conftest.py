import os
import shutil

import pytest

from tests.view.tab import Tab

QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="package")  # no longer: while Playwright runs, no other test could start an event loop
def _page():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET.split(), chromium_sandbox=os.geteuid() != 0)
        yield browser.new_page(has_touch=True, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def tab(_page, tmp_path):
    """The one browser tab. Afterwards, its pages must have raised no error and asked for nothing but themselves."""
    tab = Tab(_page, tmp_path)
    yield tab
    assert tab.release() == []

"""The browser in which the tests open a report."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import roughcut as rc


@pytest.fixture(scope="module")
def tab():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 375, "height": 700}, locale="en-US", timezone_id="Asia/Tokyo")
        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        yield page, faults


@pytest.fixture
def open_report(tab, tmp_path):
    (page, faults), path = tab, tmp_path / "page.html"
    faults.clear()

    def open_report(model, X=None, y=None, evaluation=None, **more):
        rc.write_report(path, model, X, y, evaluation=evaluation, source="<script>alert(1)</script>", **more)
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        return page

    yield open_report
    assert not faults

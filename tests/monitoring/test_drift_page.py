"""The page of drift, in a real browser."""

import shutil

import pytest
from helpers import ROOT, RULE_LEARNERS, patients, quietly
from playwright.sync_api import sync_playwright

import roughcut as rc

pytestmark = quietly

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def open_drift(tmp_path):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=program), []
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

        def open_drift(model, X):
            drift = rc.monitor(model, X, report=tmp_path / "page.html")
            page.goto((tmp_path / "page.html").as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
            return page, drift

        yield open_drift
    assert not faults


def test_bars_show_the_shares_and_text_stays_text(open_drift):
    X, y = patients(500)
    X = X.rename(columns={"age": SCRIPT})
    model = RULE_LEARNERS["weighted"]().fit(X, y)
    new = X.assign(**{SCRIPT: X[SCRIPT] + 30, "region": X.region.mask(X.index < 9, "<img src=x>" + "w" * 80)})
    page, drift = open_drift(model, new)
    assert SCRIPT in page.inner_text("#verdict")
    assert "<img src=x>" in page.inner_text("#categories")
    worst = page.locator("figure").nth(1)
    assert SCRIPT in worst.locator("h3").inner_text()
    widths = worst.locator(".bar").evaluate_all("bars => bars.map(bar => bar.getBoundingClientRect().width)")
    shares = drift.bins(SCRIPT)[["then", "now"]].to_numpy().ravel()
    assert [width / max(widths) for width in widths] == pytest.approx(shares / shares.max(), abs=0.01)


def test_a_model_without_a_profile(open_drift):
    page, drift = open_drift(ROOT / "tests" / "models" / "format-1-weighted.json", patients(200)[0])
    assert "holds no profile" in page.inner_text("header")
    assert page.locator("#rules tbody tr").count() == len(drift.rules)


@pytest.mark.parametrize("method", ["weighted", "mlem2"])
def test_no_category_of_under_five_rows_is_named(method, tmp_path):
    X, y = patients(300)
    X.loc[:3, "region"], y[:4] = "hamlet", "grave"
    model = RULE_LEARNERS[method](keep_classes=True).fit(X, y)
    X.loc[10:13, "region"], X.loc[20:59, "region"] = "island", "west"
    rc.monitor(model, X, report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert [name for name in ("hamlet", "island", "west", "north") if name in page] == ["west", "north"]

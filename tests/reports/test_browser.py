"""The pages in Chromium, offline."""

import shutil

import pandas as pd
import pytest

from emotion_keras import evaluate, report, sample

pytestmark = pytest.mark.slow

MARKUP = '"><img src=x onerror=console.error(1)><script>console.error(2)</script>'
LONG = "w" * 200


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def check_page(browser, path, images):
    page = browser.new_page(offline=True, viewport={"width": 360, "height": 700})
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", messages.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    assert messages == []
    assert requests == [path.as_uri()]
    assert page.locator("script").count() == 0
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        == [True] * images
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 670, "height": 1000})  # A4, less the margins.
    assert page.evaluate("document.documentElement.scrollWidth") <= 670
    return page.inner_text("body")


def test_the_report_is_whole_fits_a_phone_and_shows_markup_as_text(browser, scored, tmp_path):
    labels = [
        f"label{MARKUP}",
        LONG,
        "$\\bad{$",
        "怒り",
        *(f"kind {number}" for number in range(10)),
    ]
    frame = scored(
        [f"{labels[row % 14]},{labels[(row + 1) % 14]}" for row in range(140)],
        labels,
        text=[f"text{MARKUP} {LONG} {row}" for row in range(140)],
        day=pd.date_range("2026-01-01", periods=140),
        **{MARKUP: ["<b>shop</b>", LONG] * 70},
    )
    checked = sample(frame, rows=50).fillna(1)
    report(frame, tmp_path / "report.html", by=MARKUP, time="day", checked=checked)
    text = check_page(browser, tmp_path / "report.html", images=14)
    assert all(part in text for part in (f"label{MARKUP}", f"text{MARKUP}", "<b>shop</b>"))


def test_the_evaluation_page_likewise(browser, model_folder, tmp_path):
    texts = [f"so furious {MARKUP}", f"so scared {LONG}"]
    pd.DataFrame({"text": texts, "label": ["joy", "anger"]}).to_csv(tmp_path / "a.csv", index=False)
    evaluate(tmp_path / "a.csv", model_folder, output=tmp_path / "page.html")
    assert MARKUP in check_page(browser, tmp_path / "page.html", images=2)

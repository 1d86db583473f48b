"""The exported page and the JavaScript module, in headless Chromium."""

import csv
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from json import dumps, loads

import keras
import numpy as np
import pytest

import emotion_keras as ek
from emotion_keras.export.web import export_web
from emotion_keras.networks.ensemble import Ensemble
from emotion_keras.networks.lexicon_boost import LexiconBoost

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror='window.injected=1'><b>so happy</b>"
# Texts travel as JSON, which keeps their lone surrogates.
WITH_MODEL = """async ([url, json]) => {
    const { load } = await import("emotion-keras");
    const [model, texts] = [await load(url), JSON.parse(json)];
    try { return JSON.stringify(await (%s)); } finally { model.dispose(); }
}"""


class PlainFiles(SimpleHTTPRequestHandler):
    """A file server that does not know the Wasm media type."""

    extensions_map = {".wasm": "application/octet-stream"}  # noqa: RUF012

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return export_web(tmp_path_factory.mktemp("www") / "some folder").path


@pytest.fixture(scope="module")
def address(site):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(PlainFiles, directory=site.parent)
    ) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/some%20folder/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, address):
    """The loaded page. A test fails if it raises an error or asks another host for anything."""
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda log: "Security Policy" in log.text and errors.append(log.text))
        page.goto(address)
        page.wait_for_selector("#bars data[value]", timeout=60_000)
        yield page
        assert errors == []
        assert [url for url in requests if not url.startswith((address, "blob:"))] == []


def in_browser(page, expression, texts=(), url="model.tflite"):
    return loads(page.evaluate(WITH_MODEL % expression, [url, dumps(texts)]))


def scores(results, labels):
    return np.array([[result[f"score_{label}"] for label in labels] for result in results])


def choose_file(page, content, name="texts.txt"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def test_javascript_matches_the_reference(page, reference, assert_same_results):
    texts = [case["text"] for case in reference]

    results = in_browser(page, "model.predict(texts)", texts)

    assert in_browser(page, "texts.map(model.encode)", texts) == [case["ids"] for case in reference]
    assert_same_results(results, reference)
    assert ["text", "ids", *results[0]] == list(reference[0])


def test_javascript_gives_pythons_ids(page, hard_texts, preset):
    found = in_browser(page, "texts.map(model.encode)", hard_texts)

    rows = zip(hard_texts, found, preset.tokenizer.encode(hard_texts)[0].to_lists(), strict=True)
    assert [text for text, ids, expected in rows if ids != expected] == []


def test_the_bars_show_the_scores_of_keras_as_one_types(page, preset):
    texts = ["I am so scared 😱", "What a wonderful day! " * 20, MARKUP]
    expected = ek.TextClassifier.from_preset("tweets-en").predict(texts, verbose=0)

    for text, row, predicted in zip(texts, expected, preset.predict(texts).predicted, strict=True):
        page.keyboard.press("Control+A")
        page.keyboard.insert_text(text)

        shown = page.eval_on_selector_all("#bars data", "all => all.map(data => +data.value)")
        np.testing.assert_allclose(shown, row, atol=0.001)
        assert ",".join(page.locator("#verdict .chip").all_inner_texts()) == predicted
    assert page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_dropped_file_is_scored_and_its_text_stays_text(page, preset):
    lines = ["I love this 😍", "", MARKUP, '=HYPERLINK("x"), so angry', "@friend thanks"]
    files = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "<b>notes.txt"));
            return transfer;
        }""",
        "\ufeff" + "\r\n".join(lines) + "\r\n",
    )

    page.dispatch_event("body", "drop", {"dataTransfer": files})

    expect(page.locator("#file-status")).to_have_text("Scored 4 texts.")
    assert page.locator("#rows td:first-child").all_inner_texts() == lines
    assert page.locator("img, b").count() == 0
    with page.expect_download() as download:
        for key in ("Tab", "Tab", "Enter"):  # From the text box, past the file input.
            page.keyboard.press(key)
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [*lines[:3], f"'{lines[3]}", lines[4]]
    expected = preset.predict_table(lines).to_pylist()
    assert [row["predicted"] for row in rows] == [row["predicted"] for row in expected]
    np.testing.assert_allclose(
        scores(rows, preset.labels).astype(float), scores(expected, preset.labels), atol=0.001
    )


def test_files_that_would_be_misread_are_refused(page):
    for name, content, message in [
        ("wide.txt", "so happy".encode("utf-16"), "not UTF-8"),
        ("latin.txt", "\ufeff".encode() + "qué alegría".encode("cp1252"), "not UTF-8"),
        ("table.csv", b"id,text\n1,so happy", "is a table"),
        ("blank.txt", b"\n", "holds no text"),
        ("many.txt", b"a\n" * 200_001, "over 200,000 lines"),
    ]:
        choose_file(page, content, name)

        expect(page.locator("#file-status .error")).to_contain_text(name)
        assert message in page.inner_text("#file-status")


def test_bad_models_are_refused(page, site, bad_files):
    for number, (content, message) in enumerate(bad_files):
        (site / f"bad-{number}.tflite").write_bytes(content)
        with pytest.raises(Exception, match=message):
            in_browser(page, "null", url=f"bad-{number}.tflite")
    with pytest.raises(Exception, match=r"no model at .*404"):
        in_browser(page, "null", url="missing.tflite")


def test_missing_texts_are_empty_and_other_values_are_refused(page):
    results = in_browser(page, "model.predict([null, undefined])")

    assert [result["text_status"] for result in results] == ["empty", "empty"]
    with pytest.raises(Exception, match="Expected each text to be a string"):
        in_browser(page, "model.predict([{}])")


def test_a_score_equal_to_its_threshold_in_float32_is_given(page):
    card = {"labels": ["b", "a", "c"], "thresholds": {"a": 0.7, "b": 0.7, "c": 0.7}}

    result = page.evaluate(
        """async (card) => {
            const { result } = await import("./lib/emotion-keras/results.js");
            return result(card, [new Float32Array([0.7, 0.9, 0.69])], false);
        }""",
        card,
    )

    assert result["predicted"] == "a,b"


@pytest.mark.parametrize("variant", ["mvcnn", "ensemble", "lexicon features", "lexicon boost"])
def test_every_kind_of_model_exports_and_runs(variant, page, site, classifier, corpus, tiny):
    keras.utils.set_random_seed(0)
    size, count = classifier.tokenizer.vocabulary_size, len(classifier.labels)
    network = {
        "mvcnn": lambda: ek.MVCNN(size, count, num_channels=2, width=8),
        "ensemble": lambda: Ensemble([classifier.network, ek.AttnConvnet(size, count, **tiny)]),
        "lexicon features": lambda: ek.AttnConvnet(size, count, lexicon_features=True, **tiny),
        "lexicon boost": lambda: LexiconBoost(classifier.network),
    }[variant]()
    if hasattr(network, "lexicon"):
        flags = np.random.randint(2, size=(size, count)).astype("float32")
        flags[0] = 0  # Padding is in no lexicon.
        network.lexicon.assign_rows(flags)
    for weight in network.weights:
        if weight.name == "feature_read_out":
            weight.assign(0.2 * np.eye(count))
    model = ek.TextClassifier(classifier.tokenizer, network, classifier.labels, variant == "mvcnn")
    texts = [*corpus[0][:30], " ".join(corpus[0][:30]), "scared", ""]

    path = model.export(site / f"{variant}.tflite", format="litert").path
    results = in_browser(page, "model.predict(texts)", texts, path.name)

    expected = model.predict(texts, verbose=0)
    np.testing.assert_allclose(scores(results, model.labels), expected, atol=0.001)
    assert [row["predicted"] for row in results] == list(ek.predict(texts, path).predicted)

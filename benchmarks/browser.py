"""The exported page's download size, load time and time per text, in headless Chromium.

Usage: python benchmarks/browser.py DATA [--model M] [--screenshot docs/page.png]
"""

import argparse
import gzip
import shutil
import statistics
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import timing
from playwright.sync_api import Browser, Page, sync_playwright

from emotion_keras.export.web import export_web

LOADS = 5
TWEETS = 5_000

NOTE_FIRST_RESULT = """new MutationObserver(() => {
    if (document.querySelector("#bars data[value]")) window.shownAt ??= performance.now();
}).observe(document, { subtree: true, attributes: true })"""

TIME_PER_TEXT = """async (texts) => {
    const model = await (await import("emotion-keras")).load("model.tflite");
    const start = performance.now();
    for (const text of texts) await model.predict([text]);
    return (performance.now() - start) / texts.length;
}"""


class Files(SimpleHTTPRequestHandler):
    requested: set[Path] = set()  # noqa: RUF012

    def log_message(self, *arguments: object) -> None:
        self.requested.add(Path(self.translate_path(self.path)))


def first_visit(browser: Browser, address: str) -> Page:
    """Opens the page with an empty cache, and waits for its first result."""
    page = browser.new_page(viewport={"width": 1000, "height": 620}, device_scale_factor=1.5)
    page.add_init_script(NOTE_FIRST_RESULT)
    page.goto(address)
    page.wait_for_function("() => window.shownAt", timeout=120_000)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="tweets-en")
    parser.add_argument("--screenshot", type=Path)
    arguments = parser.parse_args()
    tweets = timing.tweets(arguments.data)[:TWEETS]

    with (
        tempfile.TemporaryDirectory() as site,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=site)) as server,
        sync_playwright() as playwright,
    ):
        export_web(site, arguments.model)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/index.html"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        loads = []
        for _ in range(LOADS):
            with first_visit(browser, address) as page:
                loads.append(page.evaluate("window.shownAt"))
        page = first_visit(browser, address)
        per_text = page.evaluate(TIME_PER_TEXT, tweets)
        if arguments.screenshot:
            page.screenshot(path=arguments.screenshot, full_page=True)
        downloads = [path.read_bytes() for path in Files.requested]
        server.shutdown()

    plain = sum(map(len, downloads)) / 1e6
    gzipped = sum(len(gzip.compress(content, 6)) for content in downloads) / 1e6
    print(f"| {arguments.model}, Chromium {browser.version} | |\n| --- | --- |")
    print(f"| Download | {plain:.1f} MB, or {gzipped:.1f} MB from a server that gzips |")
    print(f"| First result, from localhost | {statistics.median(loads) / 1000:.2f} s |")
    print(f"| One tweet, tokenising included | {per_text:.2f} ms |")


if __name__ == "__main__":
    main()

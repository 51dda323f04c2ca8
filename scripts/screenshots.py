"""Retake the manual's screenshots. Run it from the project's root after `scripts/quickstart.sh`.

It needs the `dev` and `serve` extras, and Chromium on the PATH.
"""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

IMAGES = Path("docs/images")
EXAMPLE = Path("docs/example.txt")
MODEL = "runs/quickstart/model"
REPORT = Path("runs/quickstart/report.html")
GPNER = [sys.executable, "-m", "globalpointer_ner"]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TERMINAL = """<body style="margin: 0"><pre style="display: inline-block; margin: 0; padding: 14px 18px;
font: 14px/1.6 'DejaVu Sans Mono', monospace; color: {foreground}; background: {background}">{code}</pre>"""


def on_a_terminal(arguments: list[str]) -> str:
    """What gpner prints to a terminal, with its colour codes."""
    screen, device = os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as output, os.fdopen(device, "wb"):
        subprocess.run([*GPNER, *arguments], stdout=device, env=os.environ | {"TERM": "xterm"}, check=True)
        return output.read(4096).decode().replace("\r\n", "\n").rstrip()


def terminal(page: Page) -> None:
    arguments = ["predict", "--model", MODEL, str(EXAMPLE)]
    console = Console(record=True, file=io.StringIO(), width=200)
    console.print(Text.from_ansi(f"$ gpner {' '.join(arguments)}\n{on_a_terminal(arguments)}"), end="")
    page.set_content(console.export_html(theme=MONOKAI, code_format=TERMINAL, inline_styles=True))
    page.locator("pre").screenshot(path=IMAGES / "terminal.png")


def shoot(page: Page, name: str, top: float, last: str) -> None:
    """The page from `top` down to the end of the elements that `last` selects."""
    bottom = max(box["y"] + box["height"] for box in (each.bounding_box() for each in page.locator(last).all()))
    clip = {"x": 0, "y": top, "width": page.viewport_size["width"], "height": bottom + 8 - top}
    page.screenshot(path=IMAGES / name, clip=clip)


def report(page: Page) -> None:
    page.set_viewport_size({"width": 1160, "height": 4000})
    page.goto(REPORT.resolve().as_uri())
    page.wait_for_selector("#confusion table")
    shoot(page, "report.png", 0, "#confusion, #often-missed, #often-spurious")

    page.select_option("#label", "ORG")
    page.wait_for_timeout(500)
    top = page.locator("#examples-heading").bounding_box()["y"] - 12
    shoot(page, "report-examples.png", top, "#documents > :nth-child(-n+3)")


def try_it(page: Page) -> None:
    command = [*GPNER, "serve", "--model", MODEL, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)))
            page.set_viewport_size({"width": 900, "height": 900})
            page.goto(address[0])
            page.fill("#text", "\n".join(EXAMPLE.read_text().splitlines()[:3]))
            page.click("#find")
            page.wait_for_selector("#result [data-label]", state="attached")
            page.mouse.move(0, 0)
            shoot(page, "try.png", 0, "#output")
        finally:
            server.terminate()


def main() -> None:
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None or not REPORT.exists():
        sys.exit(__doc__)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for take in (terminal, report, try_it):
            take(browser.new_page(viewport={"width": 1160, "height": 900}))


if __name__ == "__main__":
    main()

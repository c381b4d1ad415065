"""Draws digits with the mouse on the page of examples/browser."""

import math
import shutil

import pytest
import tfimp
from chromium import CHROMIUM, open_page, serve
from wasm_modules import DIGITS, ROOT

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


def trace_arc(x, y, width, height, start, end):
    """The angles are in degrees, clockwise from the right."""
    angles = [math.radians(start + (end - start) * step / 10) for step in range(11)]
    return [(x + width * math.cos(angle), y + height * math.sin(angle)) for angle in angles]


# The strokes of each digit. The last is small, and in a corner.
DRAWINGS = {
    0: [trace_arc(128, 128, 55, 90, 0, 360)],
    3: [trace_arc(120, 85, 50, 42, -160, 90) + trace_arc(120, 172, 55, 45, -90, 160)],
    4: [[(130, 30), (65, 160), (195, 160)], [(160, 90), (140, 230)]],
    6: [[(65, 10), (35, 30), (25, 60)] + trace_arc(48, 75, 23, 18, 180, -180)],
}


def test_drawn_digits(tmp_path):
    site = shutil.copytree(ROOT / "examples/browser", tmp_path / "site")
    module = site / "digits.wasm"
    tfimp.compile(DIGITS / "digits.pb", "image=1x8x8x1", "probs", triple="wasm32", path=module)
    answer = "document.getElementById('answer')?.value"
    with serve(site) as address, open_page(tmp_path / "profile") as page:

        def locate(element, points):
            box = page.evaluate(
                f"document.getElementById('{element}').getBoundingClientRect().toJSON()"
            )
            return [(box["x"] + x, box["y"] + y) for x, y in points]

        page.send("Page.navigate", url=address)
        page.wait_until(f"{answer} && !{answer}.startsWith('Loading')")
        for digit, strokes in DRAWINGS.items():
            assert page.evaluate(answer) == "Draw a digit."
            for stroke in strokes:
                page.drag(locate("pad", stroke))
            assert page.evaluate(answer) == f"The digit is {digit}."
            bars = page.evaluate("Array.from(document.querySelectorAll('meter'), (x) => x.value)")
            assert bars[digit] == max(bars) and sum(bars) == pytest.approx(1)
            page.drag(locate("clear", [(5, 5)]))

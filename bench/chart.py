"""Draws ratios to Kafka as an SVG bar chart."""

from collections.abc import Mapping
from html import escape

from report import times

# There is no background, so each colour has to show on both white and black.
INK, AHEAD, BEHIND = "#777777", "#3b82d6", "#d9730d"

FONT_SIZE = 13
LETTER_WIDTH = 7.5  # An upper estimate, since the font is the reader's.
ROW_HEIGHT = 24
BAR_HEIGHT = 16
LONGEST_BAR = 420
GAP = 8


def text(words: str, x: float, y: float, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" dy="0.35em" text-anchor="{anchor}">{escape(words)}</text>'


def bar_chart(ratios: Mapping[str, float]) -> str:
    """A bar from zero for each label, which may be Markdown code, and a line where Kafka is."""
    bars = {label.replace("`", ""): ratio for label, ratio in ratios.items()}
    left = max(map(len, bars)) * LETTER_WIDTH + 2 * GAP
    unit = LONGEST_BAR / max(1, *bars.values())
    width = left + LONGEST_BAR + GAP + 8 * LETTER_WIDTH
    height = (len(bars) + 1) * ROW_HEIGHT
    shapes = []
    for row, (label, ratio) in enumerate(bars.items(), start=1):
        middle = (row + 0.5) * ROW_HEIGHT
        shapes += [
            text(label, left - GAP, middle, "end"),
            f'<rect x="{left:.0f}" y="{middle - BAR_HEIGHT / 2:.0f}" width="{ratio * unit:.1f}"'
            f' height="{BAR_HEIGHT}" fill="{AHEAD if ratio >= 1 else BEHIND}"/>',
            text(times(ratio), left + max(1, ratio) * unit + GAP, middle, "start"),
        ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" width="{width:.0f}"'
            f' role="img" font-family="sans-serif" font-size="{FONT_SIZE}" fill="{INK}">',
            "<title>How many times faster than Kafka Daftar is, on each workload</title>",
            *shapes,
            text("Kafka = 1\N{MULTIPLICATION SIGN}", left + unit, ROW_HEIGHT / 2, "middle"),
            f'<path d="M{left + unit:.1f} {ROW_HEIGHT - 2}V{height}" stroke="{INK}" stroke-width="2"/>',
            "</svg>\n",
        ]
    )

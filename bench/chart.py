"""Ratios as an SVG of bars, which grow from 1 on a logarithmic axis."""

import math
from collections.abc import Iterator, Mapping
from html import escape

Groups = Mapping[str, Mapping[str, float]]
"""Each heading's labels and ratios."""

_WIDTH, _LEFT, _RIGHT = 760, 350, 715
_MARGIN, _TOP, _ROW = 16, 62, 22
_FASTER, _SLOWER, _INK, _FAINT, _GRID = "#1f6fb2", "#c8641b", "#1f2328", "#59636e", "#d8dee4"


def draw(title: str, subtitle: str, groups: Groups) -> str:
    bottom = _TOP + _ROW * sum(len(bars) + 1 for bars in groups.values()) + 8
    height = bottom + 28
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" '
            f'width="{_WIDTH}" height="{height}" role="img" font-size="13" '
            'font-family="Helvetica, Arial, sans-serif">',
            f"<title>{escape(title)}</title>",
            # The page behind it may be dark.
            f'<rect width="{_WIDTH}" height="{height}" rx="6" fill="#fff"/>',
            _text(_MARGIN, 28, title, style='font-size="16" font-weight="bold"'),
            _text(_MARGIN, 48, subtitle, _FAINT),
            *_plot(groups, bottom),
            "</svg>\n",
        ]
    )


def _plot(groups: Groups, bottom: int) -> Iterator[str]:
    powers = [math.log2(ratio) for bars in groups.values() for ratio in bars.values()]
    # The axis leaves room for the number beside the lowest bar.
    low, high = math.floor(min([0, *powers]) - 0.6), math.ceil(max([1, *powers]))

    def place(ratio: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (math.log2(ratio) - low) / (high - low)

    for power in range(low, high + 1):
        x, colour = place(2.0**power), _GRID if power else _INK
        yield f'<path d="M{x:.1f} {_TOP + 8}V{bottom}" stroke="{colour}"/>'
        yield _text(x, bottom + 17, f"{2.0**power:g}", _FAINT, 'text-anchor="middle"')
    y = _TOP
    for heading, bars in groups.items():
        y += _ROW
        yield _text(_MARGIN, y, heading, style='font-weight="bold"')
        for label, ratio in bars.items():
            y += _ROW
            start, end = sorted((place(1), place(ratio)))
            yield _text(_MARGIN + 10, y, label)
            yield (
                f'<rect x="{start:.1f}" y="{y - 12}" width="{max(end - start, 1):.1f}" height="15" '
                f'fill="{_FASTER if ratio >= 1 else _SLOWER}"/>'
            )
            x, anchor = (end + 5, "start") if ratio >= 1 else (start - 5, "end")
            yield _text(
                x, y, f"{ratio:.{2 if ratio < 10 else 0}f}", style=f'text-anchor="{anchor}"'
            )


def _text(x: float, y: float, words: str, colour: str = _INK, style: str = "") -> str:
    attributes = f'x="{x:.1f}" y="{y}" fill="{colour}" {style}'.rstrip()
    return f"<text {attributes}>{escape(words)}</text>"

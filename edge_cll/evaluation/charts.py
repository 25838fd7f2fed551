"""The report's histograms and its threshold curve, as SVG."""

from collections.abc import Mapping, Sequence

import numpy as np

from edge_cll.arrays import Array
from edge_cll.evaluation.markup import Content, Markup, tag
from edge_cll.evaluation.metrics import BINS, THRESHOLDS, bins

_LEFT, _TOP, _WIDTH = 44, 36, 400


class _Plot:
    """Both axes run from 0 to 1."""

    def __init__(self, height: int) -> None:
        self.height = height

    def x(self, share: float) -> float:
        return _LEFT + _WIDTH * float(share)

    def y(self, share: float) -> float:
        return _TOP + self.height * (1 - float(share))

    def mark(self, at: float, name: str, row: int = 0) -> list[Markup]:
        x, y = self.x(at), _TOP - 6 - 14 * row
        side = "start" if at < 0.12 else "end" if at > 0.88 else "middle"
        return [
            tag("line", x1=x, x2=x, y1=y + 3, y2=self.y(0), class_="mark"),
            tag("text", f"{name} {at:g}", x=x, y=y, text_anchor=side, class_="haloed"),
        ]

    def svg(self, title: str, across: str, ticks: Mapping[float, str], *parts: Content) -> Markup:
        grid = [
            [
                tag(
                    "line", x1=self.x(0), x2=self.x(1), y1=self.y(at), y2=self.y(at), class_="grid"
                ),
                tag("text", name, x=_LEFT - 6, y=self.y(at) + 4, text_anchor="end"),
            ]
            for at, name in ticks.items()
        ]
        below = [
            tag("text", f"{step / 5:g}", x=self.x(step / 5), y=self.y(0) + 16, text_anchor="middle")
            for step in range(6)
        ]
        axis = tag("text", across, x=self.x(0.5), y=self.y(0) + 33, text_anchor="middle")
        box = f"0 0 {_LEFT + _WIDTH + 16} {_TOP + self.height + 40}"
        return tag("svg", grid, below, axis, parts, viewBox=box, role="img", aria_label=title)


def histogram(title: str, confidences: Sequence[float], kind: str, threshold: float) -> Markup:
    plot, counts = _Plot(130), np.bincount(bins(confidences), minlength=BINS).tolist()
    bars = []
    for place, count in enumerate(counts):
        x, y = plot.x(place / BINS), plot.y(0.88 * count / max(1, *counts))
        width = _WIDTH / BINS
        bars += [tag("rect", x=x + 1, y=y, width=width - 2, height=plot.y(0) - y, class_=kind)]
        bars += [tag("text", f"{count:,}", x=x + width / 2, y=y - 4, text_anchor="middle")] * (
            count > 0
        )
    drawn = plot.svg(title, "confidence", {0: "0"}, bars, plot.mark(threshold, "threshold"))
    return tag("figure", tag("figcaption", f"{title} ({len(confidences):,})"), drawn)


def curve(lines: Sequence[tuple[str, str, Array]], threshold: float, suggested: float) -> Markup:
    """Each line is its legend, its class and its shares at `THRESHOLDS`."""
    plot = _Plot(200)
    drawn = [
        tag(
            "polyline",
            points=" ".join(
                f"{plot.x(x):.1f},{plot.y(y):.1f}" for x, y in zip(THRESHOLDS, shares, strict=True)
            ),
            class_=kind,
        )
        for _, kind, shares in lines
    ]
    marks = plot.mark(suggested, "suggested", 1) * (suggested != threshold)
    ticks = {step / 4: f"{25 * step}%" for step in range(5)}
    title = "Answers at each threshold"
    chart = plot.svg(title, "threshold", ticks, drawn, marks, plot.mark(threshold, "now"))
    legend = (tag("span", name, class_=f"key {kind}") for name, kind, _ in lines)
    return tag("figure", chart, tag("figcaption", legend), class_="wide")

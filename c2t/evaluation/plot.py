"""Plots perplexity against success rate, with one point per λ0."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure

from c2t.evaluation.quality import QualityMetrics


def plot_tradeoff(rows: Sequence[QualityMetrics], file: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for method, group in groupby(rows, key=lambda row: row.method):
        points = list(group)
        axes.plot(
            [100 * point.sr for point in points],
            [point.ppl for point in points],
            "o-",
            label=method,
        )
        for point in points:
            if point.lambda0 is not None:
                coordinates = (100 * point.sr, point.ppl)
                label = f"λ0 = {point.lambda0:g}"
                axes.annotate(
                    label, coordinates, (-7, -3), textcoords="offset points", ha="right", size=8
                )
    axes.set(xlabel="Phrases placed, %", ylabel="Perplexity (lower is more fluent)", xlim=(-4, 104))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=150)

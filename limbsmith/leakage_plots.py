"""The plots of a leakage report: t against time, and ρ against the number of traces."""

from __future__ import annotations

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from limbsmith import leakage_words as words
from verify.lab.cpa import GUESSES, CpaResult
from verify.lab.laboratory import Finding
from verify.lab.tvla import TvlaResult

_COLUMNS = 700  # each shows the least and the greatest t of its samples, so no peak is lost
_INK, _ALARM, _FAINT, _REGION = "#1f5fa8", "#c0392b", "#b0b0b0", "#f3e3b8"
_COMMAS = "{x:,.0f}"


def _draw_t(axes: Axes, result: TvlaResult) -> None:
    """On a linear axis that holds every finite t of the verdict. A triangle marks any other."""
    limit, first = result.threshold, result.recording.span.start
    judged = abs(result.t[result.judged])
    top = 1.15 * max(1.5 * limit, judged[np.isfinite(judged)].max(initial=0))
    starts = np.unique(np.linspace(0, len(result.t), _COLUMNS, endpoint=False, dtype=int))
    low, high = np.minimum.reduceat(result.t, starts), np.maximum.reduceat(result.t, starts)
    edges = first + np.append(starts, len(result.t))
    upper, lower = high.clip(-top, top), low.clip(-top, top)
    axes.stairs(upper, edges, baseline=lower, fill=True, color=_INK, linewidth=0.4, edgecolor=_INK)
    for index, (_, part) in enumerate(result.regions):
        label = None if index else f"left out: the {' and the '.join(dict(result.regions))}"
        axes.axvspan(first + part.start, first + part.stop, color=_REGION, zorder=0, label=label)
    for side, ends, marker in (1, high, "^"), (-1, low, "v"):
        axes.axhline(side * limit, color=_ALARM, linewidth=0.8, linestyle="--", label="the limit")
        if len(beyond := edges[:-1][side * ends > top]):
            heights, label = np.full(len(beyond), side * top), "beyond the axis"
            axes.plot(beyond, heights, marker, color="k", markersize=4, clip_on=False, label=label)
    axes.set(xlabel="instruction of the call", xlim=(edges[0], edges[-1]))
    axes.set(ylabel="Welch's t (linear scale)", ylim=(-top, top))


def _draw_rho(axes: Axes, result: CpaResult) -> None:
    wrong = np.delete(result.rhos, result.right, axis=1)
    lines = axes.plot(result.counts, wrong, color=_FAINT, linewidth=0.7)
    lines[0].set_label(f"the other {GUESSES - 1} guesses")
    right = result.rhos[:, result.right]
    axes.plot(result.counts, right, ".-", color=_INK, markersize=3, label="right guess")
    limits = list(map(result.threshold, result.counts))
    axes.plot(result.counts, limits, "--", color=_ALARM, linewidth=0.8, label="the limit")
    axes.set(xlabel="traces", ylabel="largest |ρ| of any sample", ylim=(0, 1.05))


def plot(finding: Finding) -> Figure:
    """The result, and beside it its control."""
    results = {"": finding.result} | ({"Control, ": finding.control} if finding.control else {})
    figure = Figure(figsize=(11, 4), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False, width_ratios=[3, 2][: len(results)])
    legend: dict[str, Artist] = {}
    for axes, (role, result) in zip(panels[0], results.items(), strict=True):
        if isinstance(result, CpaResult):
            _draw_rho(axes, result)
        else:
            _draw_t(axes, result)
        title = f"{role}{result.recording.traces:,} traces: {words.figures(result)}"
        axes.set_title(title, loc="left", fontsize=10)
        axes.xaxis.set_major_formatter(StrMethodFormatter(_COMMAS))
        axes.locator_params(axis="x", nbins=4)
        legend |= {label: x for x, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, fontsize=9)
    recording = finding.result.recording
    where = f"simulated {recording.device.image.target.name}, {recording.model.meaning}"
    figure.suptitle(
        f"{words.heading(finding)} ({where})\n"
        f"{words.span(recording)}. Verdict: {words.verdict(finding)}",
        fontsize=11,
    )
    return figure

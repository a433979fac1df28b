"""The plots of a leakage report: t against time, and ρ against the number of traces."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from verify.lab.cpa import GUESSES, CpaResult
from verify.lab.experiments import Finding
from verify.lab.tvla import TvlaResult

_COLUMNS = 700  # each shows the least and the greatest t of its samples, so no peak is lost
_CEILING = 1000  # an infinite t is drawn here
_INK, _ALARM, _FAINT, _REGION = "#1f5fa8", "#c0392b", "#b0b0b0", "#f3e3b8"
_COMMAS = "{x:,.0f}"


def _draw_t(axes: Axes, result: TvlaResult) -> None:
    t, limit = result.t.clip(-_CEILING, _CEILING), result.threshold
    starts = np.unique(np.linspace(0, len(t), _COLUMNS, endpoint=False, dtype=int))
    low, high = np.minimum.reduceat(t, starts), np.maximum.reduceat(t, starts)
    edges = np.append(starts, len(t))
    axes.stairs(high, edges, baseline=low, fill=True, color=_INK, linewidth=0.4, edgecolor=_INK)
    for index, (_, part) in enumerate(result.regions):
        label = None if index else " and ".join(dict(result.regions))
        axes.axvspan(part.start, part.stop, color=_REGION, zorder=0, label=label)
    axes.axhline(limit, color=_ALARM, linewidth=0.8, linestyle="--", label=f"±{limit:.1f}")
    axes.axhline(-limit, color=_ALARM, linewidth=0.8, linestyle="--")
    top = max(10, abs(t).max())
    if top > 30:
        axes.set_yscale("symlog", linthresh=10)
    axes.yaxis.set_major_formatter(StrMethodFormatter(_COMMAS))
    axes.set(xlabel="instruction", ylabel="t", xlim=(0, len(t)), ylim=(-1.3 * top, 1.3 * top))


def _draw_rho(axes: Axes, result: CpaResult) -> None:
    wrong = np.delete(result.rhos, result.right, axis=1)
    lines = axes.plot(result.counts, wrong, color=_FAINT, linewidth=0.7)
    lines[0].set_label(f"the other {GUESSES - 1}")
    right = result.rhos[:, result.right]
    axes.plot(result.counts, right, ".-", color=_INK, markersize=3, label="right guess")
    limits = list(map(result.threshold, result.counts))
    axes.plot(result.counts, limits, "--", color=_ALARM, linewidth=0.8, label="significance")
    axes.set(xlabel="traces", ylabel="largest |ρ|", ylim=(0, 1.05))


def plot(finding: Finding) -> Figure:
    """The result, and beside it its control."""
    results = {"": finding.result} | ({"control, ": finding.control} if finding.control else {})
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False, width_ratios=[3, 2][: len(results)])
    for axes, (role, result) in zip(panels[0], results.items(), strict=True):
        if isinstance(result, CpaResult):
            _draw_rho(axes, result)
        else:
            _draw_t(axes, result)
        axes.set_title(f"{role}{result.recording.traces:,} traces", loc="left", fontsize=10)
        axes.xaxis.set_major_formatter(StrMethodFormatter(_COMMAS))
        axes.locator_params(axis="x", nbins=4)
    recording = finding.result.recording
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper", fontsize=9)
    where = f"simulated {recording.device.image.target.name}, {recording.model.meaning}"
    figure.suptitle(f"{finding.row.name}: {recording.test.label} ({where})", fontsize=11)
    return figure

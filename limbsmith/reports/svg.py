"""Saves a plot as SVG, with the same bytes for the same figure."""

import io

import matplotlib
from matplotlib.figure import Figure


def svg(figure: Figure, **metadata: str) -> str:
    with matplotlib.rc_context({"svg.hashsalt": "limbsmith", "svg.fonttype": "none"}):
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None, **metadata})
    return text.getvalue()

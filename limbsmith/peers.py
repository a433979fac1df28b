"""Reads what each family and each ISA adds to the benchmarks, above all the peers' figures.

That is data, in a file benchmarks.toml in verify/specs/FAMILY/ or verify/isa/NAME/. The file and
each of its keys may be left out. Settings are spelled as `--set` takes them.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel

from limbsmith.generator.curves.registry import FAMILIES
from limbsmith.generator.isa.target import Target
from limbsmith.generator.settings import Settings


class Peer(BaseModel, extra="forbid"):
    """The cycles of the best hand-written code on one core."""

    name: str
    kind: Literal["measured", "published"]  # It is measured under the same timing rules as ours.
    core: str
    settings: dict[str, str] = {}  # The figures stand only beside a library that has these.
    cycles: dict[str, int]  # by the name of a function, a kernel or a sum


class Comparison(BaseModel, extra="forbid"):
    """A section of the page, with one table for each build that an ISA has `compared`."""

    title: str
    features: str
    rows: dict[str, str]  # the label of each function, kernel or sum
    sums: dict[str, list[str]]  # the rows that are one call to each of several functions
    plotted: str  # the sum that is shown for each profile


class FamilyBenchmarks(BaseModel, extra="forbid"):
    prose: str = ""  # on its peers, for the page
    peers: list[Peer] = []  # Where two have a figure, the first stands.
    comparison: Comparison | None = None
    # By target: the settings that the page shows besides each feature with that target's defaults.
    variants: dict[str, list[dict[str, str]]] = {}


class Energy(BaseModel, extra="forbid"):
    device: str
    nanojoules_per_cycle: float


class IsaBenchmarks(BaseModel, extra="forbid"):
    prose: str = ""  # on its timing, for the page
    energy: Energy | None = None
    captions: dict[str, str] = {}  # By core: what a table in the terminal must say of its timing.
    compared: dict[str, dict[str, str]] = {}  # the target and settings of builds, by their titles


def _read(package: str) -> dict[str, Any]:
    file = files(f"limbsmith.verify.{package}") / "benchmarks.toml"
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}


@cache
def family_benchmarks() -> list[FamilyBenchmarks]:
    return [FamilyBenchmarks(**_read(f"specs.{family.name}")) for family in FAMILIES]


@cache
def isa_benchmarks(isa: str) -> IsaBenchmarks:
    return IsaBenchmarks(**_read(f"isa.{isa}"))


def peer_for(target: Target, settings: Settings, operation: str) -> Peer | None:
    """One that has a figure for it, on the same core and under like settings."""
    ours = settings.spelled().items()
    for peer in (peer for family in family_benchmarks() for peer in family.peers):
        if peer.core == target.core and operation in peer.cycles and peer.settings.items() <= ours:
            return peer
    return None

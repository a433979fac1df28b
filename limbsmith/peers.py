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
    """Some hand-written code that is among the best."""

    name: str
    kind: Literal["measured", "published"]  # It is measured under the same timing rules as ours.
    # The figures of functions, kernels and sums. Each key is a core, with any settings that our
    # library must have to stand beside them: "CORE key=value key=value".
    cycles: dict[str, dict[str, int]]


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


def peer_for(target: Target, settings: Settings, operation: str) -> tuple[str, int, str] | None:
    """The name, cycles and kind of a peer's figure on the same core and under like settings."""
    ours = {target.core, *(f"{key}={value}" for key, value in settings.spelled().items())}
    for peer in (peer for family in family_benchmarks() for peer in family.peers):
        for condition, cycles in peer.cycles.items():
            if operation in cycles and ours.issuperset(condition.split()):
                return peer.name, cycles[operation], peer.kind
    return None

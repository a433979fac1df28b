"""Checks that the heading above a kernel's assembly states the contract that is proved of it."""

import copy
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from limbsmith.generator.dsl.program import Program
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.output.contract import comment, contract
from limbsmith.generator.schedule import Schedule
from .execution.conventions import places_by_argument
from .execution.image import LinkedCode
from .execution.run import count_choices, footprint, passing_of
from .execution.values import Refuted, Unproved

Headings = Mapping[str, Sequence[str]]  # the lines of each, by the kernel's symbol
_REMARKS = ("method ", "lemma ", "cost ", "deeper ")  # these depend on the schedule or the build
_ADMISSION = "the addresses depend on"  # in the method of a direct lookup


def read_headings(assembly: str) -> Headings:
    """Two headings for one kernel are read as one, and so as a wrong one."""
    headings: dict[str, list[str]] = defaultdict(list)
    for found in re.finditer(r"^/\* ((\w+): .*?)\*/", assembly, re.MULTILINE | re.DOTALL):
        lines = (line.removeprefix(" *").strip() for line in found[1].splitlines())
        headings[found[2]] += filter(None, lines)
    return dict(headings)


def check_heading(code: LinkedCode, kernel: Kernel, headings: Headings) -> None:
    if not (lines := headings.get(code.symbol(kernel.name))):
        raise Unproved("it has no heading")
    stated = (line for line in lines if not line.startswith(_REMARKS))
    for theirs, ours in zip_longest(stated, _contract(code, kernel), fillvalue="nothing more"):
        if theirs != ours:
            raise Unproved(f"its heading was changed\nit says:   {theirs}\nand not:   {ours}")
    _check_stack(code, kernel, "\n".join(lines))
    if not any(_ADMISSION in line for line in lines):
        _check_addresses(code, kernel)


def _contract(code: LinkedCode, kernel: Kernel) -> list[str]:
    """The heading's lines, with the places in which the prover has passed the arguments."""
    isa, places = code.isa, places_by_argument(code.cpu({}), kernel)
    bare = Program(kernel, isa.traits, (), (), None, (), (), Schedule().choices(kernel.name), 0)
    lines = map(comment, contract(bare, places, passing_of(code, kernel)))
    return [re.sub(r"\bls_", code.symbol(""), line).strip() for line in lines]


def _check_stack(code: LinkedCode, kernel: Kernel, heading: str) -> None:
    """The figure takes in its callees, and its return address where a call pushes one.

    A kernel that wipes may go deeper in a build for an FPU.
    """
    used = max(footprint(code, kernel, x).stack for x in count_choices(code, kernel))
    used += code.cpu({}).return_bytes
    stated = [int(x) for x in re.findall(r"^cost .*?(\d{1,9}) B stack", heading, re.MULTILINE)]
    deeper = [int(x) for x in re.findall(r"^deeper .*?(\d{1,9}) B more", heading, re.MULTILINE)]
    if len(stated) != 1 or used not in (stated[0], stated[0] + sum(deeper)):
        says = f"{stated[0]} B" if len(stated) == 1 else "no one figure"
        failure = Refuted if stated and min(stated) < used else Unproved
        raise failure(f"it uses {used} B of stack, and its heading gives {says}")


def _check_addresses(code: LinkedCode, kernel: Kernel) -> None:
    """`lookup = direct` excuses a lookup only if its heading admits to it."""
    specification = code.specifications.get(kernel.name)
    if code.settings.lookup == "direct" and specification and specification.indices:
        strict = copy.copy(code)
        strict.settings = code.settings.model_copy(update={"lookup": "scan"})
        strict.footprints = {x: y for x, y in code.footprints.items() if x[0] != kernel.name}
        try:
            for counts in count_choices(strict, kernel):
                footprint(strict, kernel, counts)
        except Unproved as failure:
            raise Unproved(f"{failure}, and its heading does not say so", failure.at) from None

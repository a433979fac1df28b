"""Runs a kernel in the emulator against its specification, on inputs that Hypothesis draws.

Each input is run once undisturbed, and again with an interrupt at each instruction. Every run is
watched for broken rules: see `Machine`.
"""

from __future__ import annotations

import random
from collections.abc import Hashable, Sequence
from typing import Any

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

from limbsmith.generator.dsl.signature import Cell, Count, Input, Kernel, Length, Shape, Varying
from limbsmith.generator.errors import InputError
from ..builds.firmware import Argument, BuiltLibrary, Firmware
from ..cache import cache_folder
from ..errors import Fault
from ..harness.machine import MAX_MASKED, PAINT, Run
from ..specs.integers import fault_in
from ..specs.kernel import Inputs, Specification, arguments
from ..specs.kernels import specifications_of
from ..specs.plain.edges import alike, edges_of, swept
from ..specs.plain.integers import shown_inputs
from .buffers import as_one, entries, lengths


def numbers(cell: Cell, bits: int, p: int, more: Sequence[int] = ()) -> st.SearchStrategy[int]:
    """The edges of the range; limbs that are each 0, 1, all ones, the bound's or random; or any."""
    count, ones = -(-cell.max.bit_length() // bits), 2**bits - 1
    edges = (0, 1, cell.max, cell.max - 1, p - 1, p, p + 1, 2 * p, 2 ** p.bit_length(), *more)

    def from_limbs(state: int, kinds: int) -> int:
        source, value = random.Random(state), 0
        for shift in range(0, count * bits, bits):
            choices = (ones, 0, cell.max >> shift & ones, 1, source.getrandbits(bits))
            value |= source.choice(choices[:kinds]) << shift
        top = (count - 1) * bits
        return min(value, cell.max >> top << top | value % 2**top, cell.max)

    states = st.integers(0, 2**32)
    return st.one_of(
        st.sampled_from([edge for edge in edges if 0 <= edge <= cell.max]),
        st.builds(from_limbs, states, st.integers(2, 5)),
        states.map(lambda state: random.Random(state).randint(0, cell.max)),
    )


def inputs(kernel: Kernel, bits: int, specification: Specification) -> st.SearchStrategy[Inputs]:
    strategies: dict[str, st.SearchStrategy[Any]] = {}
    near, counted = specification.near or specification.modulus, dict[str, str]()

    def cells_of(buffer: Input, shape: Shape) -> st.SearchStrategy[Sequence[int]]:
        more = edges_of(kernel, buffer) if specification.stated else [[]] * len(shape.cells)
        pairs = zip(shape.cells, more, strict=True)
        return st.tuples(*(numbers(cell, bits, near, edges) for cell, edges in pairs))

    for parameter in kernel.parameters:
        if isinstance(parameter, Length):
            strategies[parameter.name] = st.tuples(lengths(kernel, parameter))
        elif isinstance(parameter, Count):
            count = st.integers(parameter.min, parameter.max)
            if specification.counts:
                count |= st.sampled_from(specification.counts)
            strategies[parameter.name] = st.tuples(count)
        elif isinstance(parameter, Input) and isinstance(shape := parameter.shape, Varying):
            strategies[parameter.name] = entries(shape.entry, cells_of(parameter, shape.entry))
            counted[parameter.name] = shape.length
        elif isinstance(parameter, Input):
            cells = cells_of(parameter, parameter.shape)
            if specification.rare and not strategies:
                cells |= st.sampled_from(specification.rare)
            strategies[parameter.name] = cells

    def filled(drawn: dict[str, Any]) -> Inputs:
        return drawn | {name: drawn[name](*drawn[length]) for name, length in counted.items()}

    return st.fixed_dictionaries(strategies).map(filled)


def _is_within_bounds(kernel: Kernel, some: Inputs) -> bool:
    given = (x for x in kernel.parameters if isinstance(x, Input) and x.name in some)
    pairs = (pair for x in given for pair in zip(some[x.name], x.shape.cells, strict=True))
    return all(0 <= number <= cell.max for number, cell in pairs)


def _show(passed: Sequence[Argument]) -> str:
    return "; ".join(str(x) if isinstance(x, int) else ", ".join(map(hex, x)) for x in passed)


def _indented(text: str) -> str:
    return text.replace("\n", "\n" + " " * len("  input: "))


def check_kernel(firmware: BuiltLibrary, name: str, examples: int = 40, start: int = 0) -> None:
    """Raises Fault, naming the input. `start` seeds the draws."""
    library, kernel = firmware.library, firmware.kernel(name)
    if kernel.wipes_stack:
        assert isinstance(firmware, Firmware)
        return _check_stack_wipe(firmware, name)
    stated = specifications_of(library.settings, library.contents, library.traits)
    if not (specification := stated.get(name)):
        raise Fault(f"{name} has no specification")
    bits, source = library.traits.bits, random.Random(start)
    first_seen: dict[Hashable, tuple[object, str]] = {}
    # A lookup's addresses may follow a secret only in a library whose settings allow that.
    is_direct = kernel.secret_addresses and library.secret_addresses
    any_addresses = is_direct or not kernel.sees_secrets

    def unknown(_: str, high: int) -> int:
        return source.randint(0, high)

    def require_same(what: str, public: Hashable, value: object, case: str) -> None:
        first, other = first_seen.setdefault((what, public), (value, case))
        if value != first:
            raise Fault(f"{name}: {what} on a secret\n  one input: {other}\n  another: {case}")

    def check_time(run: Run, public: Hashable, case: str) -> None:
        if run.masked > MAX_MASKED:
            raise Fault(f"{name} keeps interrupts off for {run.masked} cycles")
        require_same("the instruction path depends", public, run.path, case)
        if not any_addresses:
            require_same("an address depends", public, run.addresses, case)
        if kernel.scrub == "all":
            told = public, kernel.returns and run.value  # the bit that it returns is no secret
            require_same("what it leaves behind depends", told, run.residue, case)

    def check(drawn: Inputs, shared: tuple[str, ...], misalign: int) -> None:
        if (values := as_one(kernel, drawn, shared)) is None:
            return
        passed = arguments(kernel, values)
        case = _indented(shown_inputs(kernel, values)) if specification.stated else _show(passed)
        case += f" with {' = '.join(shared)}" if shared else ""
        try:
            output, run = firmware.run_kernel(
                name, *passed, shared=shared, misalign=misalign, interrupts=misalign > 0
            )
        except Fault as fault:
            raise Fault(f"{fault}\n  input: {case}") from None
        if wrong := fault_in(specification, kernel, values, output, bits):
            raise Fault(
                f"{name}: the result is wrong\n  input: {case}\n  output: {_indented(wrong)}"
            )
        if firmware.machine.emulated:
            counts = (x for x in passed if isinstance(x, int))
            check_time(run, (shared, misalign, *counts), case)

    examples = max(examples // 4, min(examples, 3)) if specification.long else examples
    faults: list[Fault | InputError] = []

    @seed(start)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=(Phase.generate,),
    )
    @given(inputs(kernel, bits, specification), st.integers(1, 3))
    def run(drawn: Inputs, misalign: int) -> None:
        """Hypothesis is not told of a fault. It would run that again, and might not see it."""
        try:
            if not faults:
                check_around(drawn, misalign)
        except (Fault, InputError) as fault:
            faults.append(fault)

    def check_around(drawn: Inputs, misalign: int) -> None:
        check(drawn, (), 0)
        if any(isinstance(x, Length) for x in kernel.parameters):  # few draws share a length
            secrets = (x.name for x in kernel.parameters if isinstance(x, Input) and x.secret)
            check({**drawn, **{x: [0] * len(drawn[x]) for x in secrets}}, (), 0)
        for shared in kernel.aliasings()[1:] or [()]:
            check(drawn, shared, misalign)
            if shared and kernel.scrub == "all":  # it is a public function
                check(drawn, shared, 0)
        for changes in specification.related(drawn) if specification.related else ():
            if _is_within_bounds(kernel, changes):
                check({**drawn, **changes}, (), 0)
        for other in alike(kernel, drawn, source) if specification.stated else ():
            check(other, (), 0)
        if specification.cases:  # drawn inputs seldom lie in one
            for case in specification.narrowed(kernel, drawn, unknown, bits):
                check(case, (), 0)

    set_hypothesis_home_dir(cache_folder() / "hypothesis")  # not the user's own folder
    run()
    if faults:
        raise faults[0]
    for edgy in swept(kernel, examples // 2, source) if specification.stated else ():
        check(edgy, (), 0)
    return None


def _check_stack_wipe(firmware: Firmware, name: str) -> None:
    """It must overwrite as much stack as any of its kernels takes."""
    _, run = firmware.run_kernel(name)
    deepest = firmware.library.wipe_depths[name]
    used = run.ram[-deepest:]
    if run.stack < deepest or bytes([PAINT]) * 4 in used:
        raise Fault(f"{name}: it does not clear the {deepest} B of stack that other kernels use")

"""Runs a kernel in the emulator against the oracle, on inputs that Hypothesis draws.

Each input is run once undisturbed, and again with an interrupt at each instruction. Every run is
watched for broken rules: see `Machine`.
"""

from __future__ import annotations

import random
from collections.abc import Hashable

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from limbsmith.generator.dsl.signature import Cell, Count, Input, Kernel, Output
from limbsmith.generator.output.sources import Sources
from limbsmith.verify.cache import cache_folder
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.emulators import Run
from limbsmith.verify.harness.firmware import Argument, Build, Firmware
from limbsmith.verify.harness.machine import MAX_MASKED, PAINT
from limbsmith.verify.specs.common.kernel_tests import Test, field_tests
from limbsmith.verify.specs.function import Protocol
from limbsmith.verify.specs.functions import PROTOCOLS


def numbers(cell: Cell, bits: int, p: int) -> st.SearchStrategy[int]:
    """The edges of the range; limbs that are each 0, 1, all ones, the bound's or random; or any."""
    count, ones = -(-cell.max.bit_length() // bits), 2**bits - 1
    edges = (0, 1, cell.max, cell.max - 1, p - 1, p, p + 1, 2 * p, 2 ** p.bit_length())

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


def inputs(
    kernel: Kernel, bits: int, protocol: Protocol
) -> st.SearchStrategy[tuple[Argument, ...]]:
    strategies: list[st.SearchStrategy[Argument]] = []
    for parameter in kernel.parameters:
        if isinstance(parameter, Count):
            strategies.append(st.integers(parameter.min, parameter.max))
        elif isinstance(parameter, Input):
            drawn = (numbers(cell, bits, protocol.modulus) for cell in parameter.shape.cells)
            cells = st.tuples(*drawn).map(list)
            rare = [] if strategies else protocol.rare_inputs(kernel.name)
            strategies.append(cells | st.sampled_from(rare) if rare else cells)
    return st.tuples(*strategies)


def oracle(library: Sources, name: str) -> tuple[Test, Protocol]:
    """A kernel's test, and the protocol that has it."""
    prime, protocols = library.prime, PROTOCOLS
    if prime:
        tests = field_tests("field", prime.p)
        protocols = [Protocol(kernel_tests=lambda _: tests, modulus=prime.p)]
    for protocol in protocols:
        if test := protocol.kernel_tests(library.settings).get(name):
            return test, protocol
    raise Fault(f"{name} has no oracle test")


def _show(arguments: tuple[Argument, ...]) -> str:
    return "; ".join(str(x) if isinstance(x, int) else ", ".join(map(hex, x)) for x in arguments)


class _Sameness:
    """Whatever is recorded under one key must be the same every time."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._first: dict[Hashable, tuple[object, str]] = {}

    def require(self, what: str, key: Hashable, value: object, case: str) -> None:
        first, first_case = self._first.setdefault((what, key), (value, case))
        if value != first:
            raise Fault(
                f"{self._name}: {what} on a secret\n  one input: {first_case}\n  another: {case}"
            )


def check_kernel(firmware: Build, name: str, examples: int = 40, start: int = 0) -> None:
    """Raises Fault, naming the input. `start` seeds the draws."""
    library, kernel = firmware.library, firmware.kernel(name)
    if kernel.wipes_stack:
        assert isinstance(firmware, Firmware)
        return _check_stack_wipe(firmware, name)
    (test, protocol), same = oracle(library, name), _Sameness(name)
    bounds = [c.max for x in kernel.parameters if isinstance(x, Output) for c in x.shape.cells]
    names = [x.name for x in kernel.parameters if not isinstance(x, Output)]
    any_addresses = kernel.secret_addresses or not kernel.sees_secrets

    def check_time(run: Run, public: Hashable, case: str) -> None:
        if run.masked > MAX_MASKED:
            raise Fault(f"{name} keeps interrupts off for {run.masked} cycles")
        same.require("the instruction path depends", public, run.path, case)
        if not any_addresses:
            same.require("an address depends", public, run.addresses, case)
        if kernel.scrub == "all":
            same.require("what it leaves behind depends", public, run.residue, case)

    def check(arguments: tuple[Argument, ...], shared: tuple[str, ...], misalign: int) -> None:
        values = dict(zip(names, arguments, strict=True))
        for other in shared[2:]:
            values[other] = values[shared[1]]
        arguments = tuple(values.values())
        case = _show(arguments) + f" with {' = '.join(shared)}" * bool(shared)
        try:
            output, run = firmware.run_kernel(
                name, *arguments, shared=shared, misalign=misalign, interrupts=misalign > 0
            )
        except Fault as fault:
            raise Fault(f"{fault}\n  input: {case}") from None
        if any(map(int.__gt__, output, bounds)) or not test(output, *arguments):
            raise Fault(
                f"{name}: the result is wrong\n  input: {case}\n  output: {_show((output,))}"
            )
        if firmware.machine.emulated:
            counts = (x for x in arguments if isinstance(x, int))
            check_time(run, (shared, misalign, *counts), case)

    @seed(start)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=(Phase.generate,),
    )
    @given(inputs(kernel, library.traits.bits, protocol), st.integers(1, 3))
    def run(arguments: tuple[Argument, ...], misalign: int) -> None:
        check(arguments, (), 0)
        for shared in kernel.aliasings()[1:] or [()]:
            check(arguments, shared, misalign)
        for shared in kernel.aliasings()[1:] * bool(library.prime):  # its kernels are public
            check(arguments, shared, 0)

    set_hypothesis_home_dir(cache_folder() / "hypothesis")  # not the user's own folder
    return run()


def _check_stack_wipe(firmware: Firmware, name: str) -> None:
    """It must overwrite as much stack as any of its kernels takes."""
    _, run = firmware.run_kernel(name)
    deepest = firmware.library.wipe_depths[name]
    used = run.ram[-deepest:]
    if run.stack < deepest or bytes([PAINT]) * 4 in used:
        raise Fault(f"{name}: it does not clear the {deepest} B of stack that other kernels use")

"""What kernels do against a fault on the cores that trap no stray access.

Each test has a control, in which that defence is taken out of the image.
"""

import re
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.lab.core import Stop
from limbsmith.verify.lab.faults.injector import Injector
from limbsmith.verify.lab.faults.model import Effect, FaultKind
from limbsmith.verify.lab.faults.targets import fault_targets
from tests.support.libraries import FR5969, MEGA, library

EPHEMERAL = fault_targets()["x25519_ephemeral"]
KERNELS, LADDER = "src/limbsmith_kernels.S", "src/limbsmith_x25519_ladder.c"
SECRET = bytes(range(101, 133))
# The loop of x25519_eighth, as one that ends only when its counter passes through 0.
UNBOUNDED = {
    MEGA: (KERNELS, r"(cpi +r\d+), 0x1f\b", r"\1, 0xff"),
    FR5969: (KERNELS, r"cmp +#31,", "cmp #-1,"),
}
NO_STACK_CHECK = KERNELS, "8: jne 8b", "nop"
ONE_VALUE = KERNELS, r"xor +#-1,", "xor #0,"
NO_CANARY = KERNELS, r"8: +jnz +8b", "nop"
# On AVR: the tests of the stack pointer, the canary, and the trap after a return.
NO_TEST_OF_SP = KERNELS, r"cpse +r0, r3.", "cpse r0, r0"
NO_CANARY_BELOW = KERNELS, r"cpse +r30, r31", "cpse r30, r30"
NO_TRAP = KERNELS, r"ret(\s+8: +rjmp 8b)+", "ret"
RET, READ_SPL = bytes.fromhex("0895"), bytes.fromhex("cdb7")  # the second is in r28, SPL
SUBTRACT_FROM_SP = bytes.fromhex("3180")  # sub #n, sp
NO_TEST_OF_A_STEP = LADDER, r"ls_x25519_is_near_zero\(&pair->p.x\)", "0"


@cache
def image_of(target, root, change=None):
    made = library(target, features=EPHEMERAL.features)
    files = dict(made.files)
    if change:
        path, old, new = change
        files[path], count = re.subn(old, new, files[path])
        assert count
    wanted = (KERNELS, ".h") if root != "x25519_ephemeral" else (".S", ".h", ".c")
    files = {path: text for path, text in files.items() if path.endswith(wanted)}
    return Objects(made.target, files).link([f"ls_{root}"])


def ends_of(injector, faults, limit):
    """Of the call that has been started, with all of the RAM."""
    core = injector.core
    watched = injector.watch(range(core.ram.start, core.ram.end))
    return injector.inject(core.snapshot(), np.array(faults, np.uint32), limit, watched)


def longest_run(image):
    """Of x25519_eighth with a fault in one of its first or last passes, against a clean run."""
    injector = Injector(image)
    core = injector.core
    core.start("ls_x25519_eighth", bytes(32), SECRET)
    start, path = core.snapshot(), core.path().tolist()
    core.restore(start)
    loop = [at for at, address in enumerate(path) if path.count(address) > 1]
    faults = []
    for at in loop[:30] + loop[-40:]:
        reads = core.decode(image.flash, path[at] - image.target.flash.start).reads
        faults += [(at, FaultKind.SKIP, 1, 0)]
        faults += [(at, FaultKind.RANDOM, *x) for x in product(reads, (0, 30, 31, 200, 254))]
    return ends_of(injector, faults, 20 * len(path)).executed.max() / len(path)


@pytest.mark.parametrize("target", [MEGA, FR5969])
def test_no_value_in_a_counter_does_more_than_double_a_loop(target):
    assert 1.5 < longest_run(image_of(target, "x25519_eighth")) < 2.1
    assert longest_run(image_of(target, "x25519_eighth", UNBOUNDED[target])) > 6


def test_a_kernel_traps_if_its_stack_lies_in_the_code():
    def written(image):
        injector = Injector(image)
        core = injector.core
        core.start("ls_guard_copy", bytes(8), SECRET[:8])
        sp, code = core.register_names.index("sp"), image.symbols["ls_guard_copy"]
        faults = [(0, FaultKind.RANDOM, sp, code + at) for at in range(4, 40, 2)]
        return [bytes(ram).count(SECRET[:8]) - 1 for ram in ends_of(injector, faults, 200).seen]

    *faulted, clean = written(image_of(FR5969, "guard_copy"))
    assert clean == 1 and not any(faulted)
    assert all(written(image_of(FR5969, "guard_copy", NO_STACK_CHECK)))


def test_a_counter_that_is_spilled_has_that_test_in_its_loop():
    """The control is a library with no protected function, which has the test nowhere."""
    text = library(FR5969, features=EPHEMERAL.features).files[KERNELS]
    loops = re.findall(r"^\.L\w+:((?:(?!^\.L\w+:|call|jlo).)*)cmp +#\w+, (r\d+)", text, re.M | re.S)
    spilled = [body for body, counter in loops if re.search(rf"sp\)?\+?, {counter} ", body)]
    assert spilled and all("popsame" in body for body in spilled)
    assert "popsame" not in library(FR5969, features="x25519").files[KERNELS]


@pytest.mark.parametrize(("change", "sweeps"), [(None, False), (ONE_VALUE, True)])
def test_no_words_of_the_code_pass_for_a_loops_stack(change, sweeps):
    """The stack pointer is put among small numbers, just after the test at the kernel's entry."""
    image = image_of(FR5969, "x25519_begin_swap", change)
    start = image.target.flash.start + len(image.flash)
    words = np.random.default_rng(0).integers(4, size=200).astype("<u2")
    injector = Injector(replace(image, flash=image.flash + words.tobytes()))
    injector.core.start("ls_x25519_begin_swap", bytes(128), bytes(128), bytes(20))
    sp = injector.core.register_names.index("sp")
    faults = [(3, FaultKind.RANDOM, sp, start + at) for at in range(100, 400, 2)]
    beyond = ends_of(injector, faults, 20_000).seen[:, 400:1000]
    assert (beyond != beyond[-1]).any() == sweeps


def verdicts_of_a_step(image):
    """Every skip, and a 0 in every register that is read, in the body of the ladder's last step."""
    injector, case = Injector(image), EPHEMERAL.cases()[0]
    case.enter(injector)
    core, name = injector.core, "ls_x25519_advance"
    path = core.path()
    first = np.flatnonzero(path == image.symbols[name])[-1]
    times = first + np.flatnonzero(path[first:] - image.symbols[name] < image.sizes[name])
    faults = []
    for at in times[:50].tolist():
        reads = core.decode(image.flash, int(path[at]) - image.target.flash.start).reads
        faults += [(at, FaultKind.SKIP, 1, 0), *((at, FaultKind.ZERO, x, 0) for x in reads)]
    return [x.outcome for x in case.judge(injector, np.array(faults, np.uint32))]


@pytest.mark.slow
def test_no_misplaced_operand_starts_the_ladder_again():
    verdicts = verdicts_of_a_step(image_of(FR5969, "x25519_ephemeral"))
    assert Effect.DETECTED in verdicts and Effect.EXPLOITABLE not in verdicts
    control = image_of(FR5969, "x25519_ephemeral", NO_TEST_OF_A_STEP)
    assert Effect.EXPLOITABLE in verdicts_of_a_step(control)


def after(injector, start, fault):
    """The core, just after that fault."""
    injector._engine.inject(np.arange(1), start.copy(), np.array(fault, np.uint32), 0)
    injector.core.restore(injector._engine.calls[0])
    return injector.core


def test_a_kernel_that_has_not_made_its_frame_does_not_return():
    def last_function(image):
        injector = Injector(image)
        core = injector.core
        core.start("ls_x25519_rescale", bytes(32), SECRET, SECRET)
        start, path = core.snapshot(), core.path().tolist()
        offsets = (address - image.target.flash.start for address in path)
        words = [bytes(image.flash[at : at + 2]) for at in offsets]
        fault = words.index(SUBTRACT_FROM_SP), FaultKind.SKIP, 1, 0
        stop = after(injector, start, fault).run(2 * len(path))
        return stop is Stop.PAUSED and image.function_at(core.pc)

    assert last_function(image_of(FR5969, "x25519_rescale")) == "ls_fp25519_mul"
    assert last_function(image_of(FR5969, "x25519_rescale", NO_CANARY)) != "ls_fp25519_mul"


def strays_on_avr(image):
    """The faults in the frame code of a kernel and its callees after which the call neither
    returns in its usual time nor traps in a kernel that was then running.

    They are each skip near a use of the stack pointer, a wrong half of Y as that is written to
    the stack pointer, and a wrong half of the stack pointer as Y is read back after a call.
    """
    injector, root = Injector(image), "ls_x25519_differ"
    core = injector.core
    core.start(root, SECRET * 2, SECRET[::-1] * 2)
    start, path = core.snapshot(), core.path().tolist()
    words = [bytes(image.flash[at : at + 2]) for at in path]
    frames = [at for at, x in enumerate(path) if core.decode(image.flash, x).frames]
    near = sorted({at - n for at in frames for n in range(min(at + 1, 4))})
    faults = [(at, FaultKind.SKIP, n, 0) for at in near for n in (1, 2, 3)]
    for at in frames:
        reads = core.decode(image.flash, path[at]).reads
        is_out = words[at][1] >> 3 == 0b10111
        reads_back = words[at] == READ_SPL and words[at - 1] == RET
        if is_out or reads_back:
            faults += [(at, FaultKind.RANDOM, *x) for x in product(reads, (0, 2, 0x1D, 0xA7))]
    strays, usual = [], len(path) + 3  # skipped instructions count, even if a trap is one of them
    for fault in faults:
        stop = after(injector, start, fault).run(2 * len(path))
        running = root, image.function_at(path[fault[0]])
        is_trap = image.flash[core.pc : core.pc + 2] == core.trap
        # A wrong half must trap at once, before the frame is used.
        in_time = core.executed <= (usual if fault[1] == FaultKind.SKIP else fault[0] + 60)
        trapped = is_trap and in_time and image.function_at(core.pc) in running
        if not (trapped or (stop is Stop.RETURNED and core.executed <= usual)):
            strays.append(fault)
    return strays


def test_no_fault_in_its_frame_code_sends_an_avr_kernel_astray():
    assert strays_on_avr(image_of(MEGA, "x25519_differ")) == []


@pytest.mark.parametrize("change", [NO_TEST_OF_SP, NO_CANARY_BELOW, NO_TRAP])
def test_each_test_of_an_avr_frame_is_needed(change):
    assert strays_on_avr(image_of(MEGA, "x25519_differ", change))


def test_a_plain_avr_library_has_no_such_tests():
    assert "stack pointer is due" in library(MEGA, features=EPHEMERAL.features).files[KERNELS]
    assert "stack pointer is due" not in library(MEGA, features="x25519").files[KERNELS]

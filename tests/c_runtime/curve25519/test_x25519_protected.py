"""Protected X25519: its checks on each ISA, outside answers, its limits, and each defence."""

import random
from itertools import pairwise

import pytest

from limbsmith.generator.curves.curve25519.protected_ladder import PROTECTED_LADDER_KERNELS
from limbsmith.generator.curves.curve25519.static_key import STATIC_KEY_KERNELS
from limbsmith.generator.isa.armv7em.instructions import NOP
from limbsmith.generator.isa.machine import instructions
from limbsmith.verify.checks.functions import check_secrecy
from limbsmith.verify.checks.suite import kernel_checks, operation_checks
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import HARNESS, Chip, Rng
from limbsmith.verify.harness.machine import boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.specs.common.little_endian import octets
from limbsmith.verify.specs.curve25519.key_objects import Contents, key_object
from limbsmith.verify.specs.curve25519.montgomery_reference import BASE, is_on_twist, multiply
from limbsmith.verify.specs.curve25519.protected import (
    EPHEMERAL,
    INIT,
    STATIC,
    ephemeral_case,
    init_case,
    require_key,
    sample_key,
    static_case,
)
from limbsmith.verify.specs.curve25519.reference import ORDER, P, divide
from limbsmith.verify.specs.function import FAULT, RNG_FAILED
from limbsmith.verify.specs.functions import FUNCTIONS
from tests.support.curve25519_vectors import EXCHANGES, UNO, outside_cases
from tests.support.libraries import (
    EXHAUSTIVE,
    FR5969,
    M4,
    MEGA,
    firmware,
    library,
    needs_shared,
    sample,
)
from tests.support.protected import (
    X25519_CASES,
    X25519_FEATURE,
    X25519_SK,
    failures,
    protected_x25519,
)

OTHER_BUILDS = {"compiler": "gcc"}, {"flags": ("-O0",)}
SWITCHES = "SCALAR_BLINDING", "ADDRESS_RANDOMIZATION"


def kernel(name, *inputs, target=M4):
    return protected_x25519(target).run_kernel(f"x25519_{name}", *inputs)[0]


@pytest.mark.parametrize("target", [M4, MEGA, FR5969])
def test_the_kernels_and_one_call_of_each_form(target):
    chip = protected_x25519(target)
    kernels = PROTECTED_LADDER_KERNELS + STATIC_KEY_KERNELS
    assert failures(kernel_checks(chip, 3, 0, [k.name for k in kernels])) == []
    for name, case in X25519_CASES.items():
        chip.expect(name, case, misalign=1)


def test_every_check_of_the_public_functions():
    checks = operation_checks(protected_x25519(), 0)
    assert len(checks) >= 15
    if not EXHAUSTIVE:  # three more makings of a key object
        del checks[f"ls_{INIT}: results, in place and unaligned"]
    assert failures(checks) == []


@pytest.mark.exhaustive
def test_the_atmega328p_has_room_for_the_static_form():
    assert protected_x25519(UNO).expect(STATIC, X25519_CASES[STATIC]).run.stack <= 1650


@pytest.mark.slow
def test_the_static_form_leaves_flash_for_a_program_on_the_atmega328p():
    objects = firmware(UNO, features="x25519-protected").objects
    assert len(objects.link([f"ls_{STATIC}", f"ls_{INIT}"]).flash) <= 30_276


def test_the_small_profile_with_a_reserved_register():
    chip = protected_x25519(profile="small", reserved_registers="r9", prefix="Radio")
    chip.expect(STATIC, X25519_CASES[STATIC])


@pytest.mark.parametrize("options", [{}, {"compiler": "gcc"}], ids=["clang", "gcc"])
def test_the_limits(options):
    chip = protected_x25519(**options)
    assert chip.settings.lookup == "scan"
    assert chip.expect(EPHEMERAL, X25519_CASES[EPHEMERAL]).run.cycles <= 710_000
    assert chip.expect(STATIC, X25519_CASES[STATIC]).run.cycles <= 1_450_000


@pytest.mark.parametrize("options", OTHER_BUILDS[: 1 + EXHAUSTIVE], ids=str)
def test_other_builds_leave_nothing_behind(options):
    for name in X25519_CASES:
        check_secrecy(protected_x25519(**options), name, random.Random(0))


def check_vector(sk, peer, shared, seed):
    cases = {EPHEMERAL: ephemeral_case(sk, peer), STATIC: static_case(sk, peer)}
    for name, case in cases.items():
        refused = not any(shared) or (name == STATIC and is_on_twist(peer))
        assert case.outputs[0] == (None if refused else shared)
        protected_x25519().expect(name, case, rng=Rng(seed))


def test_the_rfcs_vectors():
    for seed, text in enumerate(EXCHANGES):
        check_vector(*map(bytes.fromhex, text.split()), seed)


def test_the_scalar_whose_two_blinding_points_are_equal():
    sk = octets(5 * ORDER - 1)
    key = protected_x25519().expect(INIT, init_case(sk)).output
    assert Contents.of(key).r == Contents.of(key).s
    protected_x25519().expect(STATIC, static_case(sk, key=key))


@needs_shared
def test_the_outside_vectors():
    cases = outside_cases("x25519")
    assert all(is_on_twist(bytes.fromhex(x["public"])) == x["twist"] for x in cases)
    for case in sample(cases, 8):
        texts = case["secret"], case["public"], case.get("shared", "00" * 32)
        check_vector(*map(bytes.fromhex, texts), case["id"])


def test_a_stored_key_of_version_1_still_works():
    key = bytes.fromhex(
        "05010300000000000000fef7c3689cd7013bef287042ca918a0eb6c020d6e040f600611621813641a10e0900"
        "000000000000000000000000000000000000000000000000000000000000d9d3ce7ea2c5e929b2617c6d7e4d"
        "3d924cd148772cdd1ee0b486a0b8a119ae208f40c5adb68f25624ae5b214ea767a6ec94d829d3d7b5e1ad1ba"
        "6f3e2138285fb5d287488f2f50399f839f789d582a38522b3108dfcedf022abaa7782514ee51669b860c"
    )
    assert key == key_object(bytes(range(32)), 3, BASE)
    protected_x25519().expect(STATIC, static_case(bytes(range(32)), key=key))


@pytest.mark.parametrize("target", [M4, MEGA, FR5969])
def test_division_by_short_numbers(target):
    """Powers of two and their neighbours take the gcd the longest."""
    source = random.Random(0)
    near = (2**n + d for n in (2, 8, 31, 32, 63) for d in (-1, 1))
    for divisor in *near, 2**64 - 1, *(source.getrandbits(64) | 1 for _ in range(4)):
        x = source.choice((ORDER - 1, divisor, 2**256 - 1, source.randrange(ORDER)))
        found = kernel("reblind", [x], [divisor], [2**64 - 1], target=target)
        assert found == [x * pow(divisor, -1, ORDER) * (2**64 - 1) % ORDER]
    for a, y in (2**64 - 1, 2**63), (2**64 - 1, 2**64 - 2), (2**63 + 1, 2**63):
        assert kernel("negated_ratio", [1], [y], [a], target=target) == [-pow(y, -1, a) % a]


def test_the_checks_on_points_pass_good_ones_and_no_others():
    """Drawn inputs are nearly all bad ones."""
    source = random.Random(0)

    def scaled(k):
        (x, y), z = multiply(k, BASE), source.randrange(1, P)
        return [x * z % P, z, y * z % P]

    def affine(x, z, y):
        return divide(x, z), divide(y, z)

    u, p, q = map(scaled, (3, 300, 303))
    assert kernel("is_off_curve", p) == [0] and kernel("is_off_curve", [*p[:2], p[2] + 1]) == [1]
    assert kernel("is_inconsistent", p[:2] + q[:2] + u[:2]) == [0]
    assert kernel("is_inconsistent", p[:2] + scaled(304)[:2] + u[:2]) == [1]
    assert kernel("differ", p[:2], scaled(300)[:2]) == [0] and kernel("differ", p[:2], q[:2]) == [1]
    assert affine(*kernel("recover", u, p[:2] + q[:2])) == multiply(300, BASE)
    for other, total in (q, 603), (scaled(300), 600):
        assert affine(*kernel("add", p, other)[:3]) == multiply(total, BASE)
    assert kernel("add", p, [p[0], p[1], P - p[2]])[3] == 1


def test_the_small_factor_is_from_2_to_255():
    assert [kernel("small_factor", [drawn]) for drawn in (0, 0xFFFF)] == [[2], [255]]


def forwarded(code, handles):
    return [y for x, y in pairwise(code) if handles(y) and {*x.outs} & {*y.ins} and x.ins]


@pytest.mark.parametrize(
    "settings", [{}, {"profile": "small", "reserved_registers": "r9"}], ids=str
)
def test_the_secret_bit_is_never_forwarded(settings):
    functions = library(M4, features=X25519_FEATURE, **settings).functions
    for name, handles in ("swap", lambda x: x.opcode.multiplies), ("prepare_swap", lambda _: True):
        code = list(instructions(functions[f"x25519_{name}"].code))
        assert forwarded(code, handles) == []
        if name == "prepare_swap" or not settings:  # the swap's loop has no need of a spacer
            assert forwarded([x for x in code if x.opcode is not NOP], handles) != []


@pytest.mark.parametrize("target", [M4, MEGA, FR5969])
def test_the_swap_leaves_no_word_as_it_was_loaded(target):
    """Factors of 1 are the control: then a result is its input."""
    source = random.Random(0)
    pair = [source.randrange(P) for _ in range(4)]
    masks = 0, 0, 2 ** protected_x25519(target).library.traits.bits - 1

    def kept(*factors):
        r, done = protected_x25519(target).run_kernel("x25519_swap", pair, [*factors, *masks])
        assert [x % P for x in r] == [pair[i ^ 2] * factors[i // 2] % P for i in range(4)]
        written = b"".join(map(octets, r)) + done.ram[-done.stack :]
        return sum(octets(x)[at : at + 4] in written for x in pair for at in range(0, 32, 4))

    assert kept(source.getrandbits(29), source.getrandbits(29)) == 0 and kept(1, 1) == 32


def planted(name, file, old, new):
    """The library with its C changed as a fault might change it."""
    made = protected_x25519().library
    files = made.files | HARNESS
    source = f"src/limbsmith_x25519_{file}.c"
    assert files[source].count(old) == 1
    files[source] = files[source].replace(old, new)
    wanted = ("_x25519", "guard", "gate", "job", "ports", "key", "wipe", "kernels", "harness", ".h")
    files = {path: x for path, x in files.items() if any(part in path for part in wanted)}
    image = Objects(made.target, files).link([f"ls_{name}", "harness_rng"])
    return Chip(boot(image), made.settings, FUNCTIONS)


PLANTED = {
    "a short ladder": (EPHEMERAL, "ladder", "if (!index)", "if (index == 200)"),
    "a lost step": (
        EPHEMERAL,
        "ladder",
        "ls_x25519_advance(pair, &w->ladder);",
        "pair->q.z.limb[0]++;",
    ),
    "a spoilt scalar": (
        EPHEMERAL,
        "ladder",
        "eighth(LS_OWN(w, w->scalar), sk);",
        "eighth(LS_OWN(w, w->scalar), sk); w->scalar[9]++;",
    ),
    "a constant result": (
        EPHEMERAL,
        "ladder",
        "encode(LS_OWN(w, w->guard.result), &point->x,",
        "encode(LS_OWN(w, w->guard.result), &point->z,",
    ),
    "bit 255 set": (
        EPHEMERAL,
        "ladder",
        "ls_guard_sum_result(&w->guard);",
        "w->guard.result[31] |= 0x80; ls_guard_sum_result(&w->guard);",
    ),
    "a mismatched f": (
        STATIC,
        "static",
        "s->key.factor, s->old_f);",
        "s->key.factor, s->old_f); s->key.factor[3]++;",
    ),
    "a negated point": (
        STATIC,
        "static",
        "LS_TRY(ls_static_store_point(s, s->key.points[point]));",
        "if (point == S) ls_x25519_negate(&s->w.ladder.u.y, &s->w.ladder.u.y);\n"
        "LS_TRY(ls_static_store_point(s, s->key.points[point]));",
    ),
    "unlike multiples": (STATIC, "static", "; point++)", "; s->factor[0] ^= !point++)"),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_detected(fault):
    name, *edit = PLANTED[fault]
    answer = planted(name, *edit).operate(name, *X25519_CASES[name].inputs)
    assert answer.status == FAULT and len(set(answer.output)) > 16
    assert answer.outputs[1:] in ((), (sample_key(X25519_SK),))


def test_a_source_that_fails_at_its_last_draw():
    for name, calls in (EPHEMERAL, 256), (STATIC, 719):
        protected_x25519().expect(name, X25519_CASES[name], rng=Rng(calls=calls))
        late = protected_x25519().operate(
            name, *X25519_CASES[name].inputs, rng=Rng(calls=calls - 1)
        )
        assert (late.status, late.output) == (RNG_FAILED, bytes(32))
    assert require_key(late.outputs[1], X25519_SK, "at last") != Contents.of(sample_key(X25519_SK))


def test_the_watchdog_waits_no_longer_than_a_square_root():
    chip = protected_x25519(flags=("-DLS_WATCHDOG_HOOK=harness_watchdog",))
    root = chip.library.functions["x25519_lift"].cycles()
    for name, case in (X25519_CASES | {INIT: init_case(X25519_SK)}).items():
        assert chip.expect(name, case).run.gap < 1.25 * root
    check_secrecy(chip, STATIC, random.Random(0))


def test_an_evaluation_build_holds_the_factor():
    chip = protected_x25519(
        flags=("-DLS_EVALUATION", *(f"-DLS_NO_{switch}" for switch in SWITCHES))
    )
    keys = [
        Contents.of(chip.expect(STATIC, X25519_CASES[STATIC], rng=Rng(n)).outputs[1])
        for n in (1, 2)
    ]
    assert keys[0].factor == keys[1].factor and keys[0].r != keys[1].r
    assert not [name for name in protected_x25519().machine.image.symbols if "hold" in name]


def test_no_other_build_can_switch_a_countermeasure_off():
    made = protected_x25519().library
    sources = {name: x for name, x in made.files.items() if name.endswith((".h", "ladder.c"))}
    for switch in SWITCHES:
        with pytest.raises(Fault, match="only a build with LS_EVALUATION"):
            Objects(made.target, sources, flags=[f"-DLS_NO_{switch}"])

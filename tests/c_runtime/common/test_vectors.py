"""Known answers: a few kept here, and all the outside vectors when they are at hand."""

import pytest
from limbsmith.generator.targets import TARGETS
from limbsmith.verify.harness.emulators import Buffer
from limbsmith.verify.specs.common import kernel_tests as kernels
from limbsmith.verify.specs.fourq import kernel_tests as fourq_kernels
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.function import BAD_KEY, OK, Case

from tests.support import mspdebug
from tests.support.libraries import (
    FR5969,
    ISAS,
    M4,
    MEGA,
    firmware,
    needs_shared,
    sample,
    shared_json,
)

# FourQlib and CIRCL agree on this exchange.
SECRET = bytes.fromhex("499a548186fc23ee2cf3fc4ad8786ff6f3555a8672d5241fda054183978bb744")
PEER = bytes.fromhex("fa4efe1febd1d5efc9377a152d12ea11d4ff2304cf182073d6a528f2c4784578")
AGREED = bytes.fromhex("8fe4b2fa4dc39e1d7c2e12340d0305772430bb78c86cc96e197d42ac89edb90f")

BUILDS = [(name, {}) for name in TARGETS if name != "atxmega256a3"]
BUILDS += [(M4, {"compiler": "gcc", "lookup": "direct"}), ("atxmega256a3", {"compiler": "gcc"})]
BUILDS += [(FR5969, {"multiplier": 16, "lookup": "direct"})]


@pytest.mark.parametrize("target", TARGETS)
def test_a_known_exchange(target):
    assert fourq.ecdh(SECRET, PEER) == AGREED
    assert firmware(target).operate("fourq_ecdh", SECRET, PEER).output == AGREED


@mspdebug.required
def test_an_exchange_in_another_msp430_simulator():
    out, image = Buffer.output(32), firmware("msp430f1611").machine.image
    status = mspdebug.call(image, "ls_fourq_ecdh", out, Buffer(SECRET), Buffer(PEER))
    assert (status, out.data) == (OK, AGREED)


def test_all_392_points_of_small_order_are_rejected():
    points = fourq.small_order_points()
    assert len(set(points)) == 392
    for point in points:
        answer = firmware(M4).operate("fourq_ecdh", SECRET, fourq.encode(point))
        assert (answer.status, answer.output) == (BAD_KEY, bytes(32))


@pytest.mark.parametrize("settings", [{}, {"profile": "small"}], ids=str)
def test_a_product_is_right_or_refused_for_any_point_of_the_curve(settings):
    built = firmware(M4, **settings)
    for point in fourq.NEUTRAL, fourq.G:
        product = fourq.encode64(fourq.multiply(int.from_bytes(SECRET, "little"), point))
        built.expect("fourq_mul", Case((SECRET, fourq.encode64(point)), (product,)))
    for small in sample(fourq.small_order_points()[1:], 25):
        for point in small, fourq.add(small, fourq.G):
            built.expect("fourq_mul", Case((SECRET, fourq.encode64(point)), (bytes(64),), BAD_KEY))


def test_keys_agree_between_the_isas():
    chips = [(firmware(name), bytes([n]) * 32) for n, name in enumerate((M4, MEGA, FR5969), 1)]
    for (a, secret_a), (b, secret_b) in zip(chips, chips[1:] + chips[:1], strict=True):
        ours = a.operate("fourq_ecdh", secret_a, b.operate("fourq_public_key", secret_b).output)
        theirs = b.operate(
            "fourq_ecdh64", secret_b, a.operate("fourq_public_key64", secret_a).output
        )
        assert (ours.status, ours.output) == (OK, theirs.output)


def split(data, size):
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


class Vectors:
    """One method for each operation of the vector files. Each gives the fields that it can."""

    def __init__(self, built):
        self.operate = built.operate
        self.kernel = lambda name, *inputs: built.run_kernel(f"fourq_{name}", *inputs)[0]

    def _result(self, field, name, *inputs):
        answer = self.operate(name, *inputs)
        assert answer.status == OK or (answer.status, any(answer.output)) == (BAD_KEY, False)
        return {"valid": answer.status == OK, field: answer.output.hex()}

    def _affine(self, point):
        """Of an extended point, or of a projective one."""
        affine = self.kernel("to_affine", (point + [0] * 4)[:10])
        return b"".join(x.to_bytes(16, "little") for x in self.kernel("encode64", affine))

    def _extended(self, data):
        return self.kernel("decode64", split(data, 16))[:-1]

    def ecdh_keygen(self, secret):
        long = self._result("public64", "fourq_public_key64", secret)
        return long | self._result("public32", "fourq_public_key", secret)

    def ecdh32(self, secret, public):
        return self._result("shared", "fourq_ecdh", secret, public)

    def ecdh64(self, secret, public):
        return self._result("shared", "fourq_ecdh64", secret, public)

    def decode(self, encoded):
        *point, invalid = self.kernel("decode", split(encoded, 16))
        if invalid:
            return {"valid": False}
        data = self._affine(point)
        assert self.kernel("encode", split(data, 16)) == split(encoded, 16)
        return {"valid": True, "point": data.hex()}

    def mul_fixed(self, k):
        return self._result("point", "fourq_mul_base", k)

    def mul(self, k, point, clear_cofactor):
        if clear_cofactor and not self.kernel("decode64", split(point, 16))[-1]:
            total = self._extended(point)
            once = self.kernel("cache", total)
            for bit in f"{392:b}"[1:]:
                total = self.kernel("double", total)
                total = self.kernel("add", total, once) if bit == "1" else total
            point = self._affine(total)
        return self._result("point", "fourq_mul", k, point)

    def mul_double(self, k, point, l):  # noqa: E741
        """As the sum of a fixed-base and a variable-base multiple."""
        answer = self.operate("fourq_mul", l, point)
        if answer.status != OK:
            return {"valid": False}
        fixed = self._extended(self.operate("fourq_mul_base", k).output)
        total = self.kernel("add", fixed, self.kernel("cache", self._extended(answer.output)))
        return {"valid": True, "point": self._affine(total).hex()}

    def decompose(self, k):
        """The floors never leave the kernel, so they are the oracle's; the parts depend on them."""
        parts = self.kernel("decompose", split(k, 32))
        digits = self.kernel("recode", parts)
        floors = [t % 2**64 for t in fourq_kernels.decompose(*split(k, 32))[0]]
        lists = {"t": floors, "a_before_parity": parts, "a": kernels.rows(digits, 4)}
        return {name: [x.to_bytes(8, "little").hex() for x in xs] for name, xs in lists.items()} | {
            "valid": True,
            "signs": "".join("+-"[digit & 1] for digit in digits),
            "indices": "".join(str(digit >> 1) for digit in digits),
        }

    def endomorphisms(self, point):
        kernel = self.kernel
        p = {"tau": kernel("tau", self._extended(point))}
        for name in "phi", "psi":
            p[f"{name}_hat_tau"] = kernel(f"{name}_hat", p["tau"])
            p[name] = kernel("tau_dual", p[f"{name}_hat_tau"])
        p["psi_phi"] = kernel("tau_dual", kernel("psi_hat", kernel("tau", p["phi"])))
        return {"valid": True} | {name: self._affine(x).hex() for name, x in p.items()}


def check_vectors(built, file, one_in=1):
    vectors = Vectors(built)
    cases = shared_json(f"vectors/fourq-{file}.json")
    assert len(cases["tests"]) == cases["numberOfTests"]
    ours = [case for case in cases["tests"] if case["op"] != "randomize"]  # see test_protected.py
    for case in sample(ours, one_in, built.library.target.name):
        inputs = {
            k: bytes.fromhex(v) if isinstance(v, str) else v for k, v in case["inputs"].items()
        }
        got = getattr(vectors, case["op"])(**inputs)
        # Every kind of rejection is LS_BAD_KEY here, so the status is told by validity.
        wanted = {key: value for key, value in case["expected"].items() if key != "status"}
        wanted["valid"] = case["result"] == "valid"
        assert {key: got[key] for key in wanted} == wanted, case["comment"]


@needs_shared
@pytest.mark.parametrize(("target", "settings"), BUILDS, ids=str)
@pytest.mark.parametrize("file", ["decompose", "ecdh", "scalarmul"])
def test_the_outside_vectors(target, settings, file):
    built = firmware(target, **settings)
    if file == "decompose" and not built.library.settings.endomorphisms:
        pytest.skip("this library has no endomorphisms")
    one_in = 1 if built.library.target.isa == "armv7em" else 6 if target in ISAS else 20
    check_vectors(built, file, one_in)

"""The public functions of P-256, as the table of all functions reads them."""

from hashlib import sha256

from limbsmith.generator.curves.p256.family import P256
from ..function import offered
from . import checking, reference, with_secrets


def _self_test(k: bytes) -> bytes:
    return reference.sign(k, reference.ecdh(k, reference.public_key(k)))[32:]


FUNCTIONS = offered(
    P256, {("p256",): with_secrets.FUNCTIONS, ("p256-verify",): checking.FUNCTIONS}, reference.ORDER
)
MAIN_KERNELS = ("p256_fp_mul", "p256_fp_sqr", "p256_double", "p256_add", "p256_lookup_comb")
SELF_TESTS = {
    "p256_verify_self_test": lambda k: reference.sign(k, sha256(k).digest())[32:],
    "p256_self_test": _self_test,
}
SCHEMES = ()

"""FourQlib's interface, for programs that were written against it."""

from limbsmith.generator.component import Component
from limbsmith.generator.curves.fourq.constants import P
from limbsmith.generator.curves.fourq.features.ecdh import ECDH
from limbsmith.generator.curves.fourq.features.protected import SIGNING
from limbsmith.generator.curves.fourq.features.schnorrq import SCHNORRQ
from limbsmith.generator.curves.group_order import comparison_kernel
from limbsmith.generator.gates import Gate

FOURQLIB = Component(
    needs=(ECDH, SCHNORRQ),
    kernels=lambda _: [comparison_kernel("fourq_part_is_reduced", 16, P, "p")],
    runtime=("fourqlib", "fourqlib_messages"),
    headers=("FourQ.h", "FourQ_api.h", "FourQ_params.h"),
    widest_call=8,  # crypto_sha512 compares lengths of 64 bits
)
_SCA_ARGUMENTS = {
    "ecc_mul": 5,
    "CompressedPublicKeyGeneration": 3,
    "CompressedKeyGeneration": 3,
    "CompressedSecretAgreement": 4,
    "PublicKeyGeneration": 3,
    "KeyGeneration": 3,
    "SecretAgreement": 4,
    "SchnorrQ_KeyGeneration": 3,
    "SchnorrQ_FullKeyGeneration": 3,
    "SchnorrQ_Sign": 6,
}
SCA_SECURE = Component(
    needs=(SIGNING, FOURQLIB),
    gates=tuple(Gate(f"{name}_SCA_secure", n, refusal=0) for name, n in _SCA_ARGUMENTS.items()),
    runtime=("fourqlib_protected",),
)

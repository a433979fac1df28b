"""FourQ's entry in the registry, and the components that its features are made of."""

from limbsmith.generator.component import Component, Family
from limbsmith.generator.dsl.fitting import widest_size
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.gates import Gate
from limbsmith.generator.primitives.known_answers import KnownSignature
from limbsmith.generator.primitives.masked_hashing import MASKED_HASHING
from limbsmith.generator.settings import Settings
from ..blinding import BLINDING, table_kernels, work_size
from ..edwards_curve import affine_addition_kernel, affine_uncaching_kernel
from ..fixed_base import comb_recoding_kernel, odd_residue_kernel
from ..group_order import comparison_kernel
from ..lookups import comb_lookup_kernel, lookup_kernel
from ..signatures import SIGNERS, VERIFIERS, hardened_gates
from . import scalars
from .constants import COFACTOR, ORDER, P
from .double_base import double_base_kernels
from .encoding import COMPRESSED_KERNELS, UNCOMPRESSED_KERNELS, parts_differ
from .layout import FOURQ as CURVE
from .layout import PROJECTIVE, SCALARS
from .method import FourQOptions, method_of
from .points import ENDOMORPHISM_KERNELS, FIELD_KERNELS, POINT_KERNELS, uncache
from .protected import COLUMNS, PROTECTED_KERNELS

ECDH_ANSWER = "e930699d71894df4e70dad7d9379cd075ecfd7b8e2965286d660969de4814c50"
SCHNORRQ_ANSWER = "7741e2b6e4ac39ab9303dce68c97187f21622c5c657694d5d4d647b84c1e2300"
SIGNATURE = KnownSignature(
    "schnorrq",
    r="d28450063ba0c75b151e83232a93fa4d56e1014c70759ce932f0c5fcd81275e8",
    s="f70fb294d150ece91ea65caba038324d5bf122baa043d5643733737392562700",
    pk="a18a79e5f2a367d4981b7b3274a0c0710d394afa47f2a4970ee98b055cbcbd37",
)
EXTENDED, CACHED = widest_size(CURVE.extended), widest_size(CURVE.cached)
WORK = work_size(CURVE, COLUMNS)
_OVER_COFACTOR = pow(COFACTOR, -1, ORDER).to_bytes(32, "little")


def _variable_base(settings: Settings) -> list[Kernel]:
    method = method_of(settings)
    kernels = [uncache, lookup_kernel(CURVE, method.entries, method.lookup)]
    if method.window:
        return [*kernels, odd_residue_kernel(CURVE), scalars.window_recoding_kernel(method.window)]
    return [*kernels, *ENDOMORPHISM_KERNELS, scalars.decompose_aligned, scalars.recode]


def _fixed_base(settings: Settings) -> list[Kernel]:
    comb = method_of(settings).comb
    return [
        affine_uncaching_kernel(CURVE),
        affine_addition_kernel(CURVE),
        odd_residue_kernel(CURVE),
        comb_recoding_kernel(CURVE, comb),
        comb_lookup_kernel(CURVE, comb, settings.lookup),
    ]


def _verifying(settings: Settings) -> list[Kernel]:
    return [
        *double_base_kernels(method_of(settings)),
        SCALARS.is_reduced,
        SIGNATURE.kernel,
    ]


_POINTS = [*FIELD_KERNELS, *POINT_KERNELS, *COMPRESSED_KERNELS]
POINTS = Component(kernels=lambda _: _POINTS, runtime=("fourq_point",), structs=(PROJECTIVE,))
UNCOMPRESSED = Component(needs=(POINTS,), kernels=lambda _: UNCOMPRESSED_KERNELS)
VARIABLE_BASE = Component(
    needs=(POINTS, UNCOMPRESSED),
    kernels=_variable_base,
    runtime=("fourq_multiply",),
    defines=lambda settings: {
        "LS_FOURQ_WINDOW": method_of(settings).window or 0,
        "LS_FOURQ_ENTRIES": method_of(settings).entries,
        "LS_FOURQ_DIGITS": method_of(settings).digits,
        "LS_FOURQ_PUT_OVER_392(to)": ", ".join(f"*to++ = {byte}" for byte in _OVER_COFACTOR),
    },
    stack=lambda settings: (method_of(settings).entries + 1) * CACHED + EXTENDED,
)
FIXED_BASE = Component(
    needs=(POINTS,),
    kernels=_fixed_base,
    runtime=("comb", "fourq_comb"),
    defines=lambda settings: method_of(settings).comb.defines("fourq"),
)
ECDH = Component(
    needs=(VARIABLE_BASE, FIXED_BASE),
    kernels=lambda _: [parts_differ],
    runtime=("fourq",),
    interface="fourq",
    self_test=("fourq_self_test", ECDH_ANSWER),
)
VERIFYING = Component(
    needs=(POINTS, VERIFIERS),
    kernels=_verifying,
    gates=hardened_gates("schnorrq"),
    runtime=("schnorrq_verify", "schnorrq_hardened", "fourq_double_base"),
    interface="schnorrq_verify",
    defines=lambda settings: {
        "LS_FOURQ_LANES": method_of(settings).lanes,
        "LS_FOURQ_BASE_MULTIPLES": method_of(settings).base_multiples,
    },
    stack=lambda settings: (max(method_of(settings).lanes, 2) + 2) * CACHED + EXTENDED,
    self_test=SIGNATURE.self_test,
)
SCHNORRQ = Component(
    needs=(VERIFYING, FIXED_BASE, SIGNERS),
    kernels=lambda _: [
        SCALARS.reduce,
        SCALARS.multiply_add,
        SCALARS.scaling("negate", "−a", ORDER - 1),
    ],
    runtime=("schnorrq", "schnorrq_sign"),
    interface="schnorrq",
    self_test=("schnorrq_self_test", SCHNORRQ_ANSWER),
)

BLINDED = Component(
    needs=(UNCOMPRESSED, BLINDING),
    kernels=lambda settings: [
        *(uncache, *ENDOMORPHISM_KERNELS, scalars.decompose, *PROTECTED_KERNELS),
        *table_kernels(CURVE, settings),
    ],
    runtime=("fourq_blinded", "fourq_shares"),
    defines=lambda _: {"LS_FOURQ_COLUMNS": COLUMNS},
)
PROTECTED_EXCHANGE = Component(
    needs=(BLINDED,),
    gates=tuple(Gate(f"ls_fourq_protected_{name}", 5) for name in ("init", "ecdh", "ecdh64")),
    runtime=("fourq_creation", "fourq_protected"),
    interface="fourq_protected",
    stack=lambda _: WORK + 600,  # a draft of the key object, and what checks it
    self_test=("fourq_protected_self_test", ECDH_ANSWER),
    widest_call=5,
)
PROTECTED_SIGNING = Component(
    needs=(PROTECTED_EXCHANGE, SCHNORRQ, MASKED_HASHING),
    gates=(Gate("ls_schnorrq_protected_keypair", 5), Gate("ls_schnorrq_protected_sign", 6)),
    runtime=("schnorrq_protected",),
    interface="schnorrq_protected",
    stack=lambda _: WORK + 1200,  # those, four digests and the state of a hash
    self_test=("schnorrq_protected_self_test", SCHNORRQ_ANSWER),
    widest_call=6,
)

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
    needs=(PROTECTED_SIGNING, FOURQLIB),
    gates=tuple(Gate(f"{name}_SCA_secure", n, refusal=0) for name, n in _SCA_ARGUMENTS.items()),
    runtime=("fourqlib_protected",),
    defines=lambda _: {"LS_ADAPTED_JOBS": 1},
)

FOURQ = Family(
    "fourq",
    {
        ("fourq-ecdh",): ECDH,
        ("schnorrq-verify",): VERIFYING,
        ("schnorrq",): SCHNORRQ,
        ("fourq-protected",): PROTECTED_EXCHANGE,
        ("fourq-protected", "schnorrq"): PROTECTED_SIGNING,
        ("fourq-protected", "fourqlib-api"): SCA_SECURE,
        ("fourqlib-api",): FOURQLIB,
    },
    FourQOptions,
    profiles={"small": {"endomorphisms": False}},
    tradeoffs={"endomorphisms": (True, False)},
    hot_loops=(
        ("fourq_double", "fourq_lookup", "fourq_add"),
        ("fourq_lookup_comb", "fourq_add_affine"),
        ("fourq_double", "fourq_add", "fourq_add_affine", "fourq_base_multiple"),
        ("fourq_double", "fourq_select", "fourq_scale", "fourq_add"),
    ),
)

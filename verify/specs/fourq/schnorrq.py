"""SchnorrQ signatures."""

from functools import lru_cache

from ..common.little_endian import number
from ..common.signatures import Scheme, signature_functions
from ..common.verifiers import Verifier
from . import reference as fourq
from . import schnorrq_reference as schnorrq

SCHEME = Scheme(
    stem="schnorrq",
    kind=1,
    order=fourq.N,
    public_key=lru_cache(schnorrq.public_key),
    sign=lru_cache(schnorrq.sign),
    response=lambda hashed_seed, challenge: -number(hashed_seed[:32]) * number(challenge[:32]),
    small_keys=(fourq.encode(fourq.NEUTRAL),),
)
FUNCTIONS = [*signature_functions(SCHEME), *Verifier(SCHEME).functions()]

"""The kernels of scalar arithmetic that need more than one plain run, and the proof of each."""

from collections.abc import Callable
from functools import partial

from limbsmith.verify.proof.tactics import division, reduction
from limbsmith.verify.proof.tactics.obligations import Proof

SCALAR_PROOFS: dict[str, Callable[[Proof], None]] = {
    "fourq_scalar_reduce": reduction.prove_long_division,
    "ed25519_scalar_reduce": reduction.prove_long_division,
    "fourq_odd_residue": partial(reduction.prove_short_division, odd=True),
    "ed25519_odd_residue": partial(reduction.prove_short_division, odd=True),
    "fourq_share_sub": reduction.prove_short_division,
    "fourq_decompose": reduction.prove_decomposition,
    "x25519_hensel_divide": division.prove_hensel_division,
    "x25519_negated_ratio": division.prove_negated_ratio,
    "x25519_reblind": division.prove_reblinding,
}

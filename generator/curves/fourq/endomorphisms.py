"""The endomorphisms φ = τ̂∘φ̂∘τ and ψ = τ̂∘ψ̂∘τ.

τ is a 4-isogeny to a second curve, φ̂ and ψ̂ map that curve to itself, and τ̂ leads back. In each
map, `c` has the `CONSTANTS` as elements of the ring.
"""

from types import SimpleNamespace
from typing import Any

from ..edwards import Extended, Projective, R
from .constants import PHI, PSI, TAU, TAU_DUAL

# φ̂ has four quartic factors y⁴ + a·y²z² + b·z⁴. Two are usually given as differences of squares;
# expanded like this they cost less.
CONSTANTS = SimpleNamespace(
    tau=TAU,
    tau_dual=TAU_DUAL,
    phi_x=-PHI[0],
    phi_y=PHI[5],
    phi_a1=2 * PHI[2] - PHI[1].square(),
    phi_b1=PHI[2].square(),
    phi_a2=2 * PHI[4] - PHI[3].square(),
    phi_b2=PHI[4].square(),
    phi_a3=PHI[6],
    phi_b3=PHI[7],
    phi_a4=PHI[8],
    phi_b4=PHI[9],
    psi_1=PSI[1],
    psi_2=PSI[2],
    psi_3=PSI[3],
)


def _isogeny_terms(p: Projective[R]) -> tuple[R, R, R]:
    xx = p.x.square()
    yy = p.y.square()
    sigma = yy + xx
    delta = yy - xx
    f = 2 * p.z.square() - delta
    return sigma, delta, f


def tau(p: Projective[R], c: Any) -> Projective[R]:
    """Five multiplications and three squarings."""
    sigma, delta, f = _isogeny_terms(p)
    x = c.tau * p.x * p.y * delta
    return Projective(x, sigma * f, sigma * delta)


def tau_dual(p: Projective[R], c: Any) -> Extended[R]:
    """Five multiplications and three squarings."""
    sigma, delta, f = _isogeny_terms(p)
    e = c.tau_dual * p.x * p.y
    return Extended(e * sigma, delta * f, sigma * f, ta=delta, tb=e)


def phi_hat(p: Projective[R], c: Any) -> Projective[R]:
    """Nineteen multiplications and six squarings. yz and z² are made twice, to save stack."""
    ww = (p.y * p.z).square()
    y4 = p.y.square().square()
    z4 = p.z.square().square()

    def quartic(a: R, b: R) -> R:
        return y4 + a * ww + b * z4

    f2 = quartic(c.phi_a2, c.phi_b2)
    y = quartic(c.phi_a3, c.phi_b3) * f2
    f4 = quartic(c.phi_a4, c.phi_b4)
    z = f2 * f4
    x = quartic(c.phi_a1, c.phi_b1) * f4 * c.phi_x * p.x * p.y
    y = y * p.z.square() * c.phi_y
    z = z * p.y * p.z
    return Projective(x.conjugate(), y.conjugate(), z.conjugate())


def psi_hat(p: Projective[R], c: Any) -> Projective[R]:
    """Eight multiplications and two squarings, since PSI[4] is −PSI[3]."""
    x = p.x.conjugate()
    xx = x.square()
    zz = p.z.conjugate().square()
    yh2 = p.y.conjugate() * (xx + c.psi_2 * zz)
    term = c.psi_3 * zz
    h3 = xx + term
    h4 = xx - term
    return Projective(c.psi_1 * x * zz * h4, -(yh2 * h3), yh2 * h4)

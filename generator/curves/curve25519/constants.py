"""The numbers of RFC 7748 and RFC 8032."""

from limbsmith.generator.fields.known import Known
from limbsmith.generator.fields.pseudo_mersenne import PseudoMersenne
from ..edwards import Extended

PRIME = PseudoMersenne(255, 19)
P = PRIME.p
ORDER = 2**252 + 27742317777372353535851937790883648493  # ℓ

A = 486662
A24 = (A + 2) // 4


class Constant(Known):
    p = P


D = -121665 * Constant(121666).inverse()
ROOT_OF_MINUS_ONE = Constant(pow(2, (P - 1) // 4, P))
_X = Constant(15112221349535400772501151409588531511454012693041857206046113283949847762202)
_Y = 4 * Constant(5).inverse()
BASE = Extended(_X, _Y, Constant(1), _X, _Y)

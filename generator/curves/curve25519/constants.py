"""The numbers of RFC 7748 and RFC 8032."""

from limbsmith.generator.fields.pseudo_mersenne import PseudoMersenne

PRIME = PseudoMersenne(255, 19)
P = PRIME.p
ORDER = 2**252 + 27742317777372353535851937790883648493  # ℓ

A = 486662
A24 = (A + 2) // 4

D = -121665 * pow(121666, -1, P) % P
ROOT_OF_MINUS_ONE = pow(2, (P - 1) // 4, P)
BASE_X = 15112221349535400772501151409588531511454012693041857206046113283949847762202
BASE_Y = 4 * pow(5, -1, P) % P

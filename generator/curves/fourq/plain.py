"""FourQ's prime, and the elements of its field that are known while generating."""

from limbsmith.generator.fields.known import Known
from limbsmith.generator.fields.mersenne import Mersenne

PRIME = Mersenne(127)
P = PRIME.p


class Constant(Known):
    p = P

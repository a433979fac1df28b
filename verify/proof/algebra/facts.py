from limbsmith.verify.proof.algebra.integer_encoding import IntegerEncoding as Facts  # noqa
from limbsmith.verify.proof.algebra.solver import Term  # noqa

"""FourQ's fields and curve, and how its points lie in memory.

Each residue is its own form here, so this curve's kernels store and read them as plain numbers.
"""

from limbsmith.generator.dsl.signature import struct
from limbsmith.generator.fields.field import Field
from limbsmith.generator.fields.quadratic import QuadraticField
from ..edwards import Extended
from ..edwards_curve import Curve
from ..group_order import Scalars
from .constants import BASE_X, BASE_Y, ORDER, PRIME, Constant, D

FP = Field(PRIME, "fp", private=True, of_field=None)
FP2 = QuadraticField(FP, "fp2")
FOURQ = Curve("fourq", FP2, D, Extended(BASE_X, BASE_Y, Constant(1), BASE_X, BASE_Y), ORDER)
SCALARS = Scalars("fourq", ORDER)

AFFINE = struct("ls_fourq_affine", x=FP2.canonical_shape, y=FP2.canonical_shape)
PROJECTIVE = struct("ls_fourq_projective", x=FP2.shape, y=FP2.shape, z=FP2.shape)

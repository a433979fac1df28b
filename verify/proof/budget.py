from limbsmith.verify.proof.execution.budget import Budget, Exhausted  # noqa
from limbsmith.verify.proof.algebra.solver import Solver  # noqa

"""These have moved to constants.py."""

from limbsmith.generator.curves.fourq.constants import Constant, P

__all__ = ["Constant", "P"]

"""Finds what each family of curves brings to the laboratories, in verify/specs/FAMILY/lab/.

leakage.py there defines TABLES and ROWS, and faults.py defines TARGETS. A family may lack either.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from limbsmith.generator.curves.registry import FAMILIES


def family_modules(name: str) -> list[ModuleType]:
    packages = filter(find_spec, (f"limbsmith.verify.specs.{x.name}.lab" for x in FAMILIES))
    return [import_module(x) for x in (f"{package}.{name}" for package in packages) if find_spec(x)]

"""The self-test fails when tables are read from the wrong place, as on a chip with more flash."""

from dataclasses import replace

import pytest

from limbsmith.generator.curves.registry import FEATURES
from limbsmith.verify.harness.machine import boot
from limbsmith.verify.specs.function import FAULT, OK
from tests.support.libraries import M4, firmware

OTHERS = [pytest.param(name, marks=pytest.mark.slow) for name in FEATURES if name != "ed25519"]


def self_test_with(built, tables, byte):
    """The status, with each of these tables overwritten by one byte."""
    image = built.machine.image
    flash = bytearray(image.flash)
    for table in tables:
        at = image.symbols[built.symbol(table.name)] - image.target.flash.start
        flash[at : at + table.size] = bytes([byte]) * table.size
    return boot(replace(image, flash=bytes(flash))).call("ls_self_test").value


@pytest.mark.parametrize("feature", ["ed25519", *OTHERS])
def test_blank_tables_fail_the_self_test(feature):
    built = firmware(M4, features=feature)
    linked = built.machine.image.symbols
    tables = [x for x in built.library.constants if built.symbol(x.name) in linked]
    assert self_test_with(built, [], 0) == OK
    for byte in 0, 0xFF:
        assert self_test_with(built, tables, byte) == FAULT

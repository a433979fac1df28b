"""The benchmark page's figures for a bare field."""

import pytest

from limbsmith import bench
from limbsmith.reports.fields import field_figures
from limbsmith.verify.errors import Fault
from tests.support.libraries import FR5969, ISAS, M4, firmware

PRIME = "2^64-2^32+1"


@pytest.mark.parametrize("target", ISAS)
def test_the_portable_products_run_on_each_chip(target):
    figures = field_figures(firmware(target, PRIME), private=target == M4)
    assert figures["portable field_mul"].cycles > figures["field_mul"].cycles
    if target == M4:
        assert figures["private field_mul"].cycles < figures["field_mul"].cycles


def test_a_wrong_routine_for_products_is_caught(monkeypatch):
    ((name, text),) = bench.portable_support("msp430").items()
    wrong = {name: text.replace("RESLO = RESHI;", "RESLO = 0;")}
    monkeypatch.setattr(bench, "portable_support", lambda _: wrong)
    with pytest.raises(Fault, match="the portable field_mul gives"):
        field_figures(firmware(FR5969, PRIME), private=False)

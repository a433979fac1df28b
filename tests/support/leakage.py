"""A study of leakage on the Cortex-M4, whose libraries the tests share."""

from functools import cache
from typing import ClassVar

from limbsmith.generating import Request
from limbsmith.labs import leakage_study
from limbsmith.labs.evidence import Origin
from limbsmith.verify.lab.leakage.laboratory import Acquisition
from limbsmith.verify.lab.leakage.rows import named_rows
from tests.support.libraries import M4, library

ROWS = named_rows()


class SharedOrigin(Origin):
    def library(self, features=""):
        return library(M4, features=features)


class Built(leakage_study.LeakageStudy):
    """Each library is compiled once for all the tests."""

    objects: ClassVar = {}

    def __init__(self, origin, *arguments):
        given = origin.request, origin.compiler, origin.cflags, origin.elf, origin.stubs
        super().__init__(SharedOrigin(*given), *arguments)

    def _compile(self, feature, off):
        if (key := (feature, off, self.origin.cflags)) not in self.objects:
            self.objects[key] = super()._compile(feature, off)
        return self.objects[key]


@cache
def study():
    return Built(Origin(Request(M4)), Acquisition(traces=256, seed=1), [], [])


def recording_of(row, test):
    return study().laboratory(ROWS[row]).recording(ROWS[row], test)

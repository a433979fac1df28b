"""The declarations in verify/protocols, against the headers and against every feature's code."""

import re

import pytest
from limbsmith.verify.checks.examination import Mark, examine_library
from limbsmith.verify.harness.chip import Rng
from limbsmith.verify.harness.emulators import Buffer
from limbsmith.verify.harness.inventory import declared, public_functions
from limbsmith.verify.specs.functions import FUNCTIONS

from tests.support.libraries import EVERYTHING, M4, MEGA, firmware, library

WORDS = {"message": 2, "rng": 2}  # the C parameters of each kind that has more than one


def test_every_function_of_the_headers_is_declared_with_their_names():
    files = library(M4, features=EVERYTHING).files
    symbols = declared(files, "ls")
    assert symbols.keys() == {*FUNCTIONS, "random_bytes"}
    headers = re.sub(r"(?s)/\*.*?\*/", "", files["src/limbsmith.h"] + files["src/FourQ_api.h"])
    for name, function in FUNCTIONS.items():
        listed = re.search(rf"(?m)^\w.*\b{symbols[name]}\(([^)]*)\);", headers)[1]
        names = re.findall(r"(\w+)(?:\[\d+\])?(?:,|$)", listed.replace("void *", ""))
        for parameter in function.parameters:
            assert names[0] == parameter.name, name
            del names[: WORDS.get(parameter.kind, 1)]
        assert names in ([], ["void"]), name


def test_an_image_of_everything_has_them_all():
    found = public_functions(firmware(M4, features=EVERYTHING).machine.image, "ls")
    assert found.symbols.keys() == FUNCTIONS.keys() and found.has_random_bytes
    assert not (found.absent or found.local or found.clones or found.field)


def test_each_buffer_takes_each_offset_and_each_output_each_input():
    ways = FUNCTIONS["x25519"].ways
    assert {way.shared for way in ways} == {(), (0, 1), (0, 2)}
    assert all({way.offset(position) for way in ways} == {0, 1, 2, 3} for position in range(3))
    assert FUNCTIONS["x25519_static"].overlaps(refused=True) == [(0, 1)]


def test_the_stream_is_what_the_harness_gives():
    source, given = Rng(5), Buffer.output(50)
    firmware(M4).machine.call("harness_rng", Buffer(source.context, True), given, 50)
    assert given.data == source.stream(50)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("target", "features"), [(M4, EVERYTHING), (MEGA, "fourqlib-api")])
def test_every_thorough_check_passes(target, features):
    lines = examine_library(firmware(target, features=features), examples=2, seed=0)
    assert [x for x in lines if x.mark is not Mark.PASSED and x.subject != "random_bytes"] == []

"""The guide's commands build firmware, and that agrees on keys with the oracle."""

import re

import pytest

from limbsmith.folder import write_folder
from limbsmith.generator.targets import TARGETS
from limbsmith.verify.harness.image import Image
from limbsmith.verify.specs.fourq import reference as fourq
from tests.support.boards import Stm32f4, run_uno
from tests.support.known_answers import AGREED, PEER, SECRET
from tests.support.libraries import M4, library
from tests.support.pages import Page, promised_margin, shell

STEPS = ("Generate the library", "Write the exchange")
PUBLIC = fourq.encode(fourq.multiply(int.from_bytes(SECRET, "little"), fourq.G))
SKETCH = "uno/KeyExchange.ino.elf"


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    return Page("docs/guide.md", tmp_path_factory.mktemp("guide"))


@pytest.mark.parametrize(
    ("system", "elf"), [("Make", "firmware.elf"), ("CMake", "build/firmware.elf")]
)
def test_an_stm32f4_agrees_on_a_key(guide, system, elf):
    flash = Image.read(TARGETS[M4], (guide.follow(*STEPS, system) / elf).read_bytes()).flash
    public = PUBLIC.hex()
    assert Stm32f4(flash, PEER.hex(), b"skip" + SECRET).printed.split() == [public, AGREED.hex()]
    assert Stm32f4(flash, "ff" * 32, b"skip" + SECRET).printed.split() == [public]


def test_an_uno_agrees_on_a_key(guide):
    folder = guide.follow("Arduino")
    run = run_uno(folder / SKETCH, SECRET, "ff" * 32, PEER.hex())
    public, shared = map(bytes.fromhex, re.findall("[0-9A-F]{64}", run.printed))
    assert (public, shared) == (PUBLIC, AGREED)
    assert run.printed.count("bad key") == 1
    assert run.margin >= promised_margin("KeyExchange")
    # The sketch's own count misses an interrupt that did not come at the worst time.
    assert 0 <= int(re.findall(r"never used: (\d+)", run.printed)[-1]) - run.margin < 48
    assert len((folder / "uno/secret.bin").read_bytes()) == 32


@pytest.mark.parametrize("blank", [b"\xff", b"\0"])
def test_an_uno_with_no_secret_stops(guide, blank):
    printed = run_uno(guide.follow("Arduino") / SKETCH, blank * 32, PEER.hex()).printed
    assert printed.startswith("no secret") and printed.count("\n") == 1


@pytest.mark.parametrize(("index", "sections"), [(0, (*STEPS, "CMake")), (1, ("Arduino",))])
@pytest.mark.slow
def test_the_images_pass_the_checks(guide, index, sections):
    command = re.findall(r"^\$ (limbsmith verify .*)", guide.text, re.M)[index]
    printed = shell(command, guide.follow(*sections)).stdout
    for function in "ls_fourq_public_key", "ls_fourq_ecdh":
        assert f"ok    {function}: results" in printed
        assert f"ok    {function}: constant time" in printed


TWO_LIBRARIES = """
#include <ls_limbsmith.h>
#include <poly_limbsmith.h>

static unsigned meals;
void feed() { meals++; }

void setup() {
    uint8_t bytes[32] = {7};
    poly_field x;
    poly_field_from_bytes(&x, bytes);
    poly_field_sqr(&x, &x);
    poly_field_to_bytes(bytes, &x);
    Serial.begin(115200);
    Serial.println(bytes[0]);
    ls_fourq_public_key(bytes, bytes);
    Serial.println(bytes[0]);
    Serial.println(meals > 10 ? "fed >" : "starved >");
}
void loop() {}
"""


def hooked_builder(guide):
    """The guide's command, with the hook in each property that its table of options names."""
    command = re.search(r"^arduino-builder .*?(?=examples/)", guide.text, re.M | re.S)[0]
    row = re.search(r"^\| Arduino, .*", guide.text, re.M)[0]
    flags = "-DLS_WATCHDOG_HOOK=feed -DDECIMAL_DIG=__DECIMAL_DIG__"
    return command + " ".join(f"-prefs '{x}={flags}'" for x in re.findall(r"`(\w+\.[\w.]+)`", row))


@pytest.mark.slow
def test_the_hook_reaches_the_library_on_a_board_with_flags_of_its_own(guide, tmp_path):
    (tmp_path / "Fed.ino").write_text(
        "#include <limbsmith.h>\nvoid feed() { PORTB++; }\n"
        "void setup() { PORTD = ls_self_test(); }\nvoid loop() {}\n"
    )
    (tmp_path / "libraries").symlink_to(guide.follow("Arduino") / "libraries")
    builder = hooked_builder(guide).replace("avr:uno", "avr:leonardo")
    shell(f"mkdir uno; {builder} Fed.ino", tmp_path)
    assert " U feed" in shell("avr-gcc-nm uno/libraries/limbsmith/*.o", tmp_path).stdout


def test_a_sketch_with_two_libraries_and_a_watchdog(guide, tmp_path):
    write_folder(tmp_path / "more/poly", library("atmega328p", "2^64-59", prefix="poly").files)
    (tmp_path / "Two.ino").write_text(TWO_LIBRARIES)
    (tmp_path / "libraries").symlink_to(guide.follow("Arduino") / "libraries")
    shell(f"mkdir uno; {hooked_builder(guide)} -libraries more Two.ino", tmp_path)
    key = fourq.encode(fourq.multiply(49, fourq.G))
    printed = run_uno(tmp_path / "uno/Two.ino.elf", b"").printed
    assert printed.split() == ["49", str(key[0]), "fed", ">"]

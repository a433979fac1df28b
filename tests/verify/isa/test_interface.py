"""What harness/isa.py asks of every ISA, checked against its compiler. No ISA is named here."""

from dataclasses import replace
from functools import cache

import pytest

from limbsmith.generator.targets import MAIN_TARGETS, TARGETS
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.isa import isa_part, toolchain_of
from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.proof.execution.cpu import Cpu, cpu_for
from limbsmith.verify.proof.execution.memory import STACK, Region
from limbsmith.verify.proof.execution.values import Place

pytestmark = pytest.mark.parametrize("target", MAIN_TARGETS)
MANY = 12  # more arguments than any ABI has registers for
SOURCE = f"""
#include <stdint.h>
#include <stddef.h>
unsigned last({", ".join(f"unsigned a{n}" for n in range(MANY))})
{{
    {" ".join(f"(void)a{n};" for n in range(MANY))}
    return a{MANY - 1} - a1;
}}
void copy_last(const uint8_t *data, uint64_t length, uint8_t *out)
{{
    *out = length >> 16 ? 0 : data[(size_t)length - 1];
}}
__attribute__((noinline)) unsigned mix(unsigned x) {{ return (x ^ 0x1234) + 0x111; }}
unsigned direct(unsigned x) {{ return mix(x) + 1; }}
unsigned indirect(unsigned (*function)(unsigned), unsigned x) {{ return function(x) + 1; }}
void store(volatile uint8_t *out) {{ *out = 7; *out = 8; *out = 9; }}
void other(volatile uint8_t *out) {{ *out = 5; }}
void spin(void) {{ for (;;) {{}} }}
"""


@cache
def image_for(target, compiler="clang"):
    return Objects(TARGETS[target], {"f.c": SOURCE}, compiler).link()


def decoded(image, name):
    cpu, address = cpu_for(image, {}, {}), image.symbols[name]
    while address < image.symbols[name] + image.sizes[name]:
        yield (instruction := cpu.decode(address))
        address += instruction.size


def test_it_brings_every_part(target):
    for part in "abi", "toolchain", "emulator", "semantics", "mutations", "core":
        assert isa_part(TARGETS[target], part)


def test_the_emulator_and_the_prover_pass_arguments_as_the_compiler_does(target):
    """Clang misplaces the arguments on the stack above a return address of three bytes."""
    image = image_for(target, "gcc" if toolchain_of(TARGETS[target]).gcc else "clang")
    arguments = [1000 * n for n in range(MANY)]
    assert boot(image).call("last", *arguments).value == 10_000
    cpu = cpu_for(image, {STACK: Region(0, 8 * MANY)}, {})
    cpu.enter(image.symbols["last"], Place.of(STACK), arguments)
    assert cpu.arguments(MANY) == arguments
    cpu.run(())
    assert cpu.gather(cpu.result) == 10_000


def test_a_long_length_is_passed_as_the_compiler_expects(target):
    machine, out = boot(image_for(target)), Buffer.output(1)
    machine.call("copy_last", *machine.abi.with_long_length(Buffer(b"abc"), 3, out))
    assert out.data == b"c"
    naive = replace(machine.abi, long_call=("data", "length", "out"))
    with pytest.raises(Fault):
        machine.call("copy_last", *naive.with_long_length(Buffer(b"abc"), 3, out))


def test_a_pointer_to_a_function_can_be_called(target):
    machine = boot(image_for(target))
    assert machine.call("indirect", machine.function_pointer("mix"), 0x1234).value == 0x112


def test_a_function_can_be_stubbed_or_replaced(target):
    image = image_for(target)
    assert image.has_room_for_a_jump("store")
    replaced = image.with_jump(image.symbols["store"], image.symbols["other"])
    for patched, expected in (image, 9), (image.stubbed(["store"]), 0xCC), (replaced, 5):
        boot(patched).call("store", out := Buffer.output(1))
        assert out.data == bytes([expected])


def test_only_a_direct_call_has_a_goal(target):
    image = image_for(target)
    assert {x.goal for x in decoded(image, "direct")} == {None, image.symbols["mix"]}
    assert {x.goal for x in decoded(image, "indirect")} == {None}


def test_an_endless_loop_is_a_fault_and_the_next_call_works(target, monkeypatch):
    monkeypatch.setattr("limbsmith.verify.harness.machine.MAX_INSTRUCTIONS", 1000)
    machine = boot(image_for(target))
    with pytest.raises(Fault, match=r"does not return.*\n +at spin\+"):
        machine.call("spin")
    assert machine.call("direct", 0x1234).value == 0x112


def test_the_provers_base_class_adds_no_flag(target):
    class Flagless(Cpu):
        word, names = 4, ("x1", "x2")
        decode = link = leave = scratch = None

    assert set(Flagless(image_for(target), {}, {}).r) == {"x1", "x2"}

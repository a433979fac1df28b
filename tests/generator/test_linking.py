"""The kernels under what linkers, loaders, debuggers and other assemblers do with them."""

import re
import subprocess
from dataclasses import replace
from io import BytesIO

import pytest
from elftools.dwarf.callframe import FDE
from elftools.elf.elffile import ELFFile

from limbsmith.bench import run_operation
from limbsmith.generator.curves.registry import FEATURES, components_of
from limbsmith.generator.errors import InputError
from limbsmith.generator.isa.target import Memory
from limbsmith.generator.library import ASSEMBLY, check_reserved
from limbsmith.verify.builds.firmware import BuiltLibrary
from limbsmith.verify.harness.chip import HARNESS
from limbsmith.verify.harness.machine import boot
from limbsmith.verify.harness.toolchain import Objects, write_sources
from limbsmith.verify.proof.execution.cpu import HOME
from limbsmith.verify.proof.execution.image import LinkedCode
from limbsmith.verify.proof.execution.run import Execution
from tests.support.libraries import EVERYTHING, FR5969, M4, MEGA, firmware, library

SLOW = pytest.mark.slow
SIGNER = {"features": "ed25519", "profile": "small"}
ARM_GCC = ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb")


def tool(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def units(made):
    return [name for name in made.files if name.endswith((".c", ".S"))]


def moved(image, distance):
    flash = Memory(image.target.flash.start + distance, image.target.flash.size)
    return replace(
        image,
        target=replace(image.target, flash=flash),
        symbols={name: address + distance for name, address in image.symbols.items()},
        functions=image.functions[:1] + [(at + distance, x) for at, x in image.functions[1:]],
    )


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("clang", ("-fropi",)),
        pytest.param("gcc", ("-fPIC",), marks=SLOW),
        pytest.param("clang", ("-fPIC",), marks=SLOW),
    ],
)
def test_a_moved_image_gives_the_same_results(compiler, flags):
    made = library(M4, **SIGNER)
    image = Objects(made.target, made.files | HARNESS, compiler, flags).link()
    built = BuiltLibrary(made, boot(moved(image, 0x10F000)))
    for name in "sha512", "ed25519_sign", "self_test":
        run_operation(built, name)


@SLOW
def test_gcc_links_a_position_independent_executable(tmp_path):
    made = library(M4, **SIGNER)
    write_sources(tmp_path, made.files)
    flags = ("-Os", "-fPIC", "-pie", "-nostdlib", "-Wl,-e,ls_self_test,-z,text")
    tool(tmp_path, *ARM_GCC, *flags, *units(made), "-o", "image")
    assert "no relocations" in tool(tmp_path, "arm-none-eabi-readelf", "-r", "image")


def test_no_data_lies_among_the_code_and_the_stack_is_declared_aligned():
    made = library(M4, **SIGNER)
    (contents,) = Objects(made.target, {ASSEMBLY: made.files[ASSEMBLY]}).contents()
    file = ELFFile(BytesIO(contents))
    marks = [x for x in file.get_section_by_name(".symtab").iter_symbols() if x.name[:1] == "$"]
    in_code = {x.name[:2] for x in marks if ".text" in file.get_section(x["st_shndx"]).name}
    assert in_code == {"$t"}
    section = next(file.get_section_by_name(".ARM.attributes").iter_subsections())
    tags = {x.tag: x.value for x in next(section.iter_subsubsections()).iter_attributes()}
    assert tags["TAG_ABI_ALIGN_NEEDED"] == tags["TAG_ABI_ALIGN_PRESERVED"] == 1
    for name, function in made.functions.items():
        calls = any(line.split()[:1] == ["bl"] for line in made.listings[name].lines)
        assert not calls or function.frame % 8 == 0


@pytest.mark.parametrize("settings", [{}, pytest.param(SIGNER, marks=SLOW)], ids=str)
def test_a_veneer_may_change_r12_at_any_call(settings):
    made = library(M4, **settings)
    text, calls = re.subn(r"\n +bl ", "\nmovw r12, #0xbad\nbl ", made.files[ASSEMBLY])
    image = Objects(made.target, made.files | HARNESS | {ASSEMBLY: text}).link()
    assert calls > 20
    run_operation(BuiltLibrary(made, boot(image)), "self_test")


def frame_rows(image):
    """The rules of the frame descriptions, by the address from which each holds."""
    entries = ELFFile(BytesIO(image.elf)).get_dwarf_info().CFI_entries()
    return {row["pc"]: row for x in entries if isinstance(x, FDE) for row in x.get_decoded().table}


@pytest.mark.parametrize(
    ("target", "compiler", "flags"),
    [
        (M4, "clang", ()),
        pytest.param(M4, "gcc", ("-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"), marks=SLOW),
        pytest.param(MEGA, "gcc", ("-gdwarf-2",), marks=SLOW),
        pytest.param(FR5969, "clang", (), marks=SLOW),
    ],
)
def test_a_debugger_finds_the_caller_from_any_instruction(target, compiler, flags):
    made = library(target, "2^130-5")
    image = Objects(made.target, {ASSEMBLY: made.files[ASSEMBLY]}, compiler, flags).link()
    rows, kernels = frame_rows(image), [x.kernel for x in made.programs.values()]
    assert {image.symbols[f"ls_{x.name}"] for x in kernels} <= rows.keys()
    code, bias = LinkedCode(image, kernels, made.settings, made.contents), target == MEGA
    for name in "field_add", "field_mul":
        run = Execution(code, code.kernels[name], {})
        cpu = run.cpu
        top, row = cpu.memory.locate(cpu.sp)[1] + rows[cpu.pc]["cfa"].offset, None
        while cpu.pc != HOME:
            row, depth = rows.get(cpu.pc, row), top - cpu.memory.locate(cpu.sp)[1]
            assert row["cfa"].offset == depth, image.place(cpu.pc)
            for register in (x for x in cpu.preserved if re.fullmatch(r"r\d+", x)):
                rule, value = row.get(int(register[1:])), cpu.r[register]
                if rule and rule.type == "OFFSET":  # AVR's stack pointer is below the last byte
                    value = cpu.load(cpu.sp + depth + rule.arg - bias, cpu.word)
                assert value is run.before[register], (register, image.place(cpu.pc))
            cpu.step()


@SLOW
def test_far_tables_lie_after_the_users_own(tmp_path):
    made = library(MEGA, **SIGNER)
    tables = "".join(f"const char t{n}[30000] PROGMEM = {{1}};\n" for n in range(2))
    user = f"#include <avr/pgmspace.h>\n{tables}int main(void) {{ return 0; }}\n"
    write_sources(tmp_path, made.files | {"user.c": user})
    no_bodies = "-Wl,--unresolved-symbols=ignore-all"  # the gates call the library's C
    tool(tmp_path, "avr-gcc", "-mmcu=atmega2560", no_bodies, ASSEMBLY, "user.c", "-o", "image")
    listed = (line.split() for line in tool(tmp_path, "avr-nm", "image").splitlines())
    at = {words[2]: int(words[0], 16) for words in listed if len(words) == 3}
    end = max(at["t0"], at["t1"]) + 30000
    assert end <= 0x10000 and end <= min(at[f"ls_{table.name}"] for table in made.constants)


def test_gnu_as_finds_a_nop_wherever_it_wants_one_on_the_msp430():
    """It warns of a DINT with none after it, and of a MOV to sr with none on either side."""
    text = re.sub(r"/\*.*?\*/|LS_CFI.*", "", library(FR5969, "2^130-5").files[ASSEMBLY])
    code = ";".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    assert code.count(";dint;") == code.count(";dint;nop;") > 0 and "eint" not in code
    assert code.count(", sr;") == len(re.findall(r";nop;mov r\d+, sr;nop(?=;)", code)) > 0


@pytest.mark.parametrize("register", ["r16", "r17"])
def test_a_register_that_carries_an_argument_cannot_be_reserved(register):
    with pytest.raises(InputError, match=f"passes arguments in {register}; choose from r2 to"):
        library(MEGA, features="ed25519", reserved_registers=register)


@SLOW
def test_avr_gcc_leaves_alone_what_may_be_reserved(tmp_path):
    """For each feature, the four highest registers that are not refused."""
    made = library(MEGA, features=EVERYTHING, profile="small")
    write_sources(tmp_path, made.files)

    def is_allowed(register, parts):
        settings = made.settings.model_copy(update={"reserved_registers": (register,)})
        try:
            check_reserved(settings.isa(made.target), parts)
        except InputError:
            return False
        return True

    def named(source, registers):
        flags = ("-mmcu=atmega2560", "-std=c99", "-Os", "-w", *(f"-ffixed-{x}" for x in registers))
        text = tool(tmp_path, "avr-gcc", *flags, "-S", "-o", "-", f"src/{source}")
        pairs = re.findall(r"movw r(\d+),r(\d+)", text)
        found = {*re.findall(r"\br\d+\b", text), *(f"r{int(n) + 1}" for x in pairs for n in x)}
        return found & set(registers)

    cases = set()
    for parts in (components_of([feature]) for feature in FEATURES):
        registers = tuple(x for x in made.isa.reservable if is_allowed(x, parts))[-4:]
        cases |= {(x, registers) for part in parts for x in part.sources if x.endswith(".c")}
    assert [case for case in sorted(cases) if named(*case)] == []
    assert named("limbsmith_ed25519_sign.c", ("r16",))


@pytest.mark.parametrize("multiplier", [32, pytest.param(16, marks=SLOW)])
@pytest.mark.parametrize("mode", [0x4, 0x8, 0x30C])
def test_the_multipliers_mode_changes_no_result_and_is_kept(multiplier, mode, monkeypatch):
    built = firmware(FR5969, "2^130-5", **{"multiplier": 16} if multiplier == 16 else {})
    monkeypatch.setattr(built.machine, "mode", mode)
    a, b = 2**129 + 2**64 - 1, 2**128 - 1
    (product,), _ = built.run_kernel("field_mul", [a], [b], interrupts=True)
    assert (product - a * b) % (2**130 - 5) == 0

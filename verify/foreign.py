"""A firmware image that a user's own build made. Its library functions are called one by one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from generator.errors import InputError
from generator.settings import Settings
from generator.targets import Memory, Target
from generator.user_input import unknown
from verify.chip import HARNESS, HARNESS_FUNCTIONS, Chip
from verify.emulators import boot
from verify.image import Image, is_read_only
from verify.protocol import RNG
from verify.protocols import OPERATIONS
from verify.toolchain import Objects

MIB = 2**20
MAX_FILE_SIZE = 64 * MIB
ARM_WINDOW = 16 * MIB  # a Cortex-M4's flash may be anywhere: we take the aligned window it lies in
# Each ISA's name in an ELF header, and its return instruction.
_ISAS = {
    "armv7em": ("EM_ARM", b"\x70\x47"),
    "avr": ("EM_AVR", b"\x08\x95"),
    "msp430": ("EM_MSP430", b"\x30\x41"),
}


def _read(path: Path, target: Target) -> Image:
    with path.open("rb") as stream:
        data = stream.read(MAX_FILE_SIZE + 1)
    if len(data) > MAX_FILE_SIZE:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_SIZE // MIB} MiB")
    file = ELFFile(BytesIO(data))
    if file["e_machine"] != _ISAS[target.isa][0]:
        raise InputError(f"{path} is for {file['e_machine']}, and not for {target.name}")
    if file["e_type"] != "ET_EXEC":
        raise InputError(f"{path} is not a linked image")
    if target.isa == "armv7em":
        sections = filter(is_read_only, file.iter_sections())
        code = [x for x in sections if x["sh_flags"] & SH_FLAGS.SHF_EXECINSTR]
        largest = max(code, key=lambda x: x.data_size)["sh_addr"] if code else 0
        start = largest // ARM_WINDOW * ARM_WINDOW
        ram = replace(target.ram, start=target.ram.start + ARM_WINDOW * (start == target.ram.start))
        target = replace(target, flash=Memory(start, ARM_WINDOW), ram=ram)
    return Image.read(target, data)


def _with_harness(image: Image) -> Image:
    """Our source of random bytes goes after the user's code."""
    gap = len(image.flash)
    ours = Objects(image.target, HARNESS).link(HARNESS_FUNCTIONS, gap)
    return replace(
        image,
        flash=image.flash + ours.flash[gap:],
        symbols=image.symbols | {name: ours.symbols[name] for name in HARNESS_FUNCTIONS},
        functions=sorted({*image.functions, *ours.functions}),
    )


def _stubbed(image: Image, names: Iterable[str]) -> Image:
    flash, functions = bytearray(image.flash), [name for _, name in image.functions[1:]]
    for name in names:
        if name not in functions:
            raise InputError(f"--stub: {unknown('function', name, functions, listed=False)}")
        start = image.symbols[name] - image.target.flash.start
        flash[start : start + 2] = _ISAS[image.target.isa][1]
    return replace(image, flash=bytes(flash))


def read_foreign(path: Path, target: Target, stubs: Iterable[str] = ()) -> Image:
    """Each function of `stubs` is made to return at once."""
    try:
        return _stubbed(_read(path, target), stubs)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError:  # a ValueError too, with its own message
        raise
    except (ELFError, OverflowError, ValueError) as error:
        raise InputError(f"{path} is not an ELF file, or is damaged: {error}") from None


def load_foreign(path: Path, target: Target, settings: Settings, stubs: Iterable[str]) -> Chip:
    image = read_foreign(path, target, stubs)
    symbols = {f"{settings.prefix}_{name}": operation for name, operation in OPERATIONS.items()}
    found = {name: operation for name, operation in symbols.items() if name in image.symbols}
    if not found:
        raise InputError(
            f"{path} has no public function that starts with {settings.prefix}_. Give the prefix "
            "with --set, and do not strip the file. Under LTO, keep each function that is to be "
            f"checked with -Wl,-u,{settings.prefix}_NAME"
        )
    for name in found:
        if not 0 <= image.symbols[name] - image.target.flash.start < len(image.flash):
            raise InputError(
                f"{path} has {name} at {image.symbols[name]:#x}, "
                f"outside the flash that is emulated for {target.name}"
            )
    if any(RNG in operation.parameters for operation in found.values()):
        image = _with_harness(image)
    return Chip(boot(image), settings)

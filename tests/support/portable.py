"""Builds of the portable library for the tests: on this machine, and on emulated cores."""

import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import unicorn
from unicorn import ppc_const

from limbsmith.generating import Request
from limbsmith.generator.curves.registry import FEATURES
from limbsmith.generator.isa.target import Memory
from limbsmith.generator.portable.library import C_KERNELS
from limbsmith.generator.targets import TARGETS
from limbsmith.verify.builds.firmware import BuiltLibrary, entry_points
from limbsmith.verify.checks.suite import run
from limbsmith.verify.errors import Unobservable
from limbsmith.verify.harness.chip import HARNESS, Chip, Rng
from limbsmith.verify.harness.machine import Buffer, Machine, Run
from limbsmith.verify.harness.toolchain import Objects, run_tool, zig
from limbsmith.verify.isa.portable.emulator import Host
from limbsmith.verify.isa.portable.library import loader, shared_object
from limbsmith.verify.specs.functions import FUNCTIONS
from tests.fuzz import campaign
from tests.support.libraries import ROOT

SANITIZED = ("gcc", "-O0", *campaign.SANITIZE)
CLANG = (zig(), "cc", "-mcpu=baseline", "-s")
STACK = 16384  # as in portable_probes.c
MISLED = {
    "fourq_key": ("ls_fourq_ecdh64", "ls_x25519"),
    "schnorrq_verify": ("ls_schnorrq_verify_final", "ls_ed25519_verify_final"),
    "ed25519_sign": ("ls_ed25519_verify", "ls_schnorrq_verify"),
}
_PROBES = {
    "probes.c": (ROOT / "tests/support/portable_probes.c").read_text("utf-8"),
    "probes.h": "#include <stdint.h>\nuint32_t probe_reveal(uint32_t limb);\n",
}
_FOLDER = tempfile.TemporaryDirectory(prefix="limbsmith-")


@cache
def sources(prime=None, **settings):
    """By default with every feature."""
    return Request("portable", {"features": FEATURES} | settings, prime=prime).sources()


def faults(checks):
    found = ((name, x) for name, x in run(checks) if x and not isinstance(x, Unobservable))
    return [f"{name}: {fault}" for name, fault in found]


def planted(files, old, new, path=C_KERNELS):
    assert old in files[path]
    return files | {path: files[path].replace(old, new)}


def _built(files, command):
    return shared_object(files | HARNESS, command, Path(tempfile.mkdtemp(dir=_FOLDER.name)))


@cache
def _sanitized_loader():
    source = ROOT / "verify/isa/portable/emulator.c"
    run_tool([*SANITIZED, source, "-ldl", "-o", "loader"], Path(_FOLDER.name))
    return Path(_FOLDER.name) / "loader"


def sanitized(library, edit=lambda files: files, more=()):
    whole = library.with_entries()
    command = [_sanitized_loader(), _built(edit(whole.files), (*SANITIZED, "-Isrc"))]
    return BuiltLibrary(library, Host(command, [*entry_points(whole), *more], margin=0))


@cache
def everything_sanitized():
    """With each fuzz target, as fuzz_NAME, and as misled_NAME those that call a wrong function.

    `run` is the program that is written for FourQlib.
    """
    units = {
        f"fuzz_{name}.c": target.unit(LLVMFuzzerTestOneInput=f"fuzz_{name}")
        for name, target in campaign.TARGETS.items()
    }
    for name, (right, wrong) in MISLED.items():
        unit = campaign.TARGETS[name].unit(
            LLVMFuzzerTestOneInput=f"misled_{name}", **{right: wrong}
        )
        units[f"misled_{name}.c"] = '#include "limbsmith_internal.h"\n' + unit
    units["run.c"] = (ROOT / "tests/support/fourqlib_program.c").read_text("utf-8")
    names = [name.removesuffix(".c") for name in units]
    return sanitized(sources(), lambda files: files | campaign.HEADERS | units, names)


class Probed(BuiltLibrary):
    """With the functions of portable_probes.c."""

    def __init__(self, library, command, edit=lambda files: files):
        options = *command, "-include", "probes.h", "-DLS_REVEAL=probe_reveal"
        self._command = [loader(), _built(edit(library.files) | _PROBES, options)]
        self._symbols = [*entry_points(library), "probe_branches", "probe_stack"]
        super().__init__(library, Host(self._command, self._symbols))

    def memcheck(self):
        log = f"--log-file={self._command[1]}.log"
        command = ["valgrind", "-q", "--error-limit=no", log, *self._command]
        return Host(command, self._symbols, margin=0)


def _through(probe, first, host, settings, name, inputs, rng):
    """An operation, called by a probe whose own argument `first` makes from the operation's."""

    class Detour:
        image, abi, function_pointer = host.image, host.abi, host.function_pointer

        def call(self, function, *arguments, interrupts):
            return host.call(probe, host.function_pointer(function), first(arguments), *arguments)

    return Chip(Detour(), settings, FUNCTIONS).operate(name, *inputs, rng=rng).status


def secret_branches(memcheck, settings, name):
    operation = FUNCTIONS[name]
    inputs = operation.case(None, bytes(range(32))).inputs
    given = [x for x in operation.parameters if x.kind not in ("out", "rng")]
    # A key object's kind and version are public. Of the RNG's context, the state is secret.
    secrets = (data for x, data in zip(given, inputs, strict=True) if x.secret)
    spans = {data: (2 * (len(data) > 64), len(data)) for data in secrets} | {Rng().context: (0, 16)}

    def where(arguments):
        found = (spans.get(getattr(x, "data", None), (0, 0)) for x in arguments)
        return Buffer(b"".join(map(bytes, found)).ljust(16, b"\0"))

    return _through("probe_branches", where, memcheck, settings, name, inputs, Rng())


def stack_left(built, name, secret):
    left, inputs = Buffer.output(STACK), FUNCTIONS[name].case(None, secret).inputs
    rng = Rng(secret[0])
    _through("probe_stack", lambda _: left, built.machine, built.settings, name, inputs, rng)
    return left.data


class PowerPc(Machine):
    """A big-endian core."""

    def _execute(self, arguments, ram, monitor):
        core = unicorn.Uc(unicorn.UC_ARCH_PPC, unicorn.UC_MODE_PPC32 | unicorn.UC_MODE_BIG_ENDIAN)
        flash = self.image.target.flash
        core.mem_map(flash.start, flash.size)
        core.mem_map(self.ram.start, self.ram.size, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        core.mem_write(flash.start, self.image.flash)
        core.mem_write(self.ram.start, ram)
        for index, argument in enumerate(arguments):
            core.reg_write(ppc_const.UC_PPC_REG_3 + index, argument)
        core.reg_write(ppc_const.UC_PPC_REG_1, self.ram.end - 64)
        core.reg_write(ppc_const.UC_PPC_REG_LR, flash.end - 4)
        core.emu_start(monitor.pc, flash.end - 4)
        ram = bytes(core.mem_read(self.ram.start, self.ram.size))
        return Run(core.reg_read(ppc_const.UC_PPC_REG_3), ram, b"", Counter())

    def disassemble(self, address):
        return ""


def on_powerpc(library):
    """The MSP430 gives Clang no option but --target, which a later one overrides."""
    memories = {"flash": Memory(1 << 20, 1 << 20), "ram": Memory(2 << 20, 1 << 16)}
    flags = "--target=powerpc-none-eabi", "-msoft-float", "-O0"
    objects = Objects(
        replace(TARGETS["msp430f1611"], **memories), library.files | HARNESS, flags=flags
    )
    return Chip(PowerPc(objects.link(entry_points(library))), library.settings, FUNCTIONS)

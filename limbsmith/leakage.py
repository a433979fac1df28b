"""What one `limbsmith leak` tests: its rows, their images, and what it leaves out."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from limbsmith.folder import require_writable, staging
from limbsmith.generator.errors import InputError
from limbsmith.generator.library import Library
from limbsmith.generator.user_input import choose
from limbsmith.reports.evidence import Exhibit, Origin
from limbsmith.verify.checks.examination import stray_kernels
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import symbol_of
from limbsmith.verify.harness.foreign import load_foreign, read_foreign, require_functions
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.inventory import declared, other_prefixes, public_functions
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.lab.cores import boot
from limbsmith.verify.lab.leakage.experiments import ROWS, TABLES, Row, rows_for, with_tests
from limbsmith.verify.lab.leakage.export import MAX_BYTES, WRITERS, companion, traces_of
from limbsmith.verify.lab.leakage.laboratory import Conditions, Laboratory
from limbsmith.verify.lab.source import DEBUG_FLAG, GAP, SERVED_SOURCE
from limbsmith.verify.lab.terms import Test
from limbsmith.verify.specs.fourq.fourqlib import RANDOM_BYTES
from limbsmith.verify.specs.functions import FUNCTIONS

EVERY_FUNCTION = "functions"  # as an experiment's name


def _why_no_row(function: str) -> str:
    if FUNCTIONS[function].draws:
        return "it draws its own secret, so no group of traces can have a fixed one"
    return "it takes no secret"


class Study:
    """Each library has just the feature that its rows need, so that small chips hold it."""

    def __init__(
        self, origin: Origin, conditions: Conditions, names: Sequence[str], tests: Sequence[Test]
    ) -> None:
        self.origin, self.conditions, self.tests = origin, conditions, tests
        self.target, settings, _ = origin.request.resolve()
        settings.isa(self.target)  # which refuses `portable`
        self.prefix = settings.prefix
        self.exhibits: dict[str, Exhibit] = {}
        self._impossible: dict[str, str] = {}  # the reason, for each row that the image lacks
        self._library, self._objects = cache(self._make_library), cache(self._compile)
        self._link, self._laboratory = cache(self._make_image), cache(self._make_laboratory)
        self._by_symbol = {self.symbol(x): x for x in FUNCTIONS}
        known = [*TABLES, *ROWS, EVERY_FUNCTION, *self._by_symbol]
        names = names or [EVERY_FUNCTION if origin.elf else "fourq"]
        self.names = [choose("experiment", name, known) for name in names]
        chosen = {row.name: row for name in self.names for row in self._rows_named(name)}
        self.rows = list(chosen.values())

    def symbol(self, function: str) -> str:
        return symbol_of(function, self.prefix)

    @cached_property
    def _given(self) -> Image:
        assert self.origin.elf
        image = read_foreign(self.origin.elf, self.target, self.origin.stubs)
        require_functions(self.origin.elf, image, self.prefix)
        self.exhibits["given"] = Exhibit("given", image)
        return image

    def _functions(self, feature: str = "") -> list[str]:
        """The public ones of the user's image, or else of a library."""
        if self.origin.elf:
            return list(public_functions(self._given, self.prefix).symbols)
        return [x for x in declared(self._library(feature).files, self.prefix) if x in FUNCTIONS]

    def _rows_named(self, name: str) -> list[Row]:
        functions = self._by_symbol
        if name == EVERY_FUNCTION:
            return with_tests((x for f in self._functions() for x in rows_for(f)), self.tests)
        if name in functions:
            if functions[name] not in self._functions():
                cure = "" if self.origin.elf else ": give its feature with --set features=..."
                raise InputError(f"the library has no {name}{cure}")
            if not (rows := rows_for(functions[name])):
                raise InputError(f"{name} has no leakage test: {_why_no_row(functions[name])}")
        else:
            rows = list(TABLES.get(name) or [ROWS[name]])
        if not (cut := with_tests(rows, self.tests)):
            raise InputError(f"{name} has no such test: it has {', '.join(rows[0].tests)}")
        reasons = {row.name: reason for row in cut if (reason := self._obstacle(row))}
        if name in reasons:
            raise InputError(f"{name} cannot run on {self.origin.elf}: {reasons[name]}")
        self._impossible |= reasons
        return [row for row in cut if row.name not in reasons]

    def _obstacle(self, row: Row) -> str:
        if self.origin.elf and row.subject.function not in self._functions():
            return f"the image has no {self.symbol(row.subject.function)}"
        if self.origin.elf and row.off:
            return "it switches a countermeasure off, which only an evaluation build can"
        return ""

    def _make_library(self, feature: str) -> Library:
        request = self.origin.request
        return (request.with_settings(features=feature) if feature else request).library()

    def _compile(self, feature: str, off: tuple[str, ...]) -> Objects:
        """With every countermeasure on, this is the build that ships, with line numbers."""
        library, origin = self._library(feature), self.origin
        assert origin.compiler
        macros = ["EVALUATION", *(f"NO_{switch}" for switch in off)] if off else []
        flags = [DEBUG_FLAG, *(f"-D{self.prefix.upper()}_{macro}" for macro in macros)]
        files = dict(library.files)
        if self.target.isa == "armv7em" and RANDOM_BYTES in declared(files, self.prefix):
            files |= SERVED_SOURCE
        return Objects(self.target, files, origin.compiler, flags, library.settings, origin.cflags)

    def _make_image(self, feature: str, off: tuple[str, ...], *functions: str) -> Image | Fault:
        try:
            image = self._objects(feature, off).link(map(self.symbol, functions), GAP)
            boot(image)
        except Fault as fault:
            return fault
        return image

    def _make_laboratory(self, name: str) -> Laboratory:
        exhibit = self.exhibits[name]
        return Laboratory(exhibit.image, self.prefix, exhibit.sources, self.conditions)

    def exhibit(self, row: Row) -> Exhibit:
        """A whole library, or just the row's function if the whole is too large."""
        if self.origin.elf:
            return self.exhibits["given"]
        name = row.name if row.off else row.feature.replace(",", "-") or "library"
        image = self._link(row.feature, row.off, *self._functions(row.feature))
        if isinstance(image, Fault):
            name, image = row.name, self._link(row.feature, row.off, row.subject.function)
        if isinstance(image, Fault):
            raise image
        library = self._library(row.feature)
        made = Exhibit(name, image, library.settings.spelled(), library.files)
        return self.exhibits.setdefault(name, made)

    def laboratory(self, row: Row) -> Laboratory:
        return self._laboratory(self.exhibit(row).name)

    @property
    def left_out(self) -> dict[str, str]:
        """The rows that the image does not allow, and each public function that no row calls."""
        called, reasons = {row.subject.function for row in self.rows}, {}
        for feature in dict.fromkeys(row.feature for row in self.rows) or [""]:
            for function in (x for x in self._functions(feature) if x not in called):
                if not (rows := rows_for(function)):
                    reason = _why_no_row(function)
                elif not with_tests(rows, self.tests):
                    reason = "it has none of the tests that --test names"
                else:
                    reason = f"it was not asked for: the experiment `{EVERY_FUNCTION}` has it"
                reasons[self.symbol(function)] = reason
        return self._impossible | self._others | reasons

    @property
    def _others(self) -> dict[str, str]:
        """What the user's image has, beside functions that can be called as they are declared."""
        if not self.origin.elf:
            return {}
        found = public_functions(self._given, self.prefix)
        reasons = dict.fromkeys(found.field.values(), "field arithmetic has no masks to test")
        for symbol in map(self.symbol, found.clones):
            reasons[symbol] = f"only a rewritten copy is left: link with -Wl,-u,{symbol}"
        for other in other_prefixes(self._given, self.prefix):
            reasons[f"{other}_*"] = f"it is another library: test it with --set prefix={other}"
        return reasons | self._strays

    @property
    def uncallable(self) -> list[str]:
        """What was asked for, and may have secrets, and LTO has rewritten or inlined."""
        if not (self.origin.elf and EVERY_FUNCTION in self.names):
            return []
        clones = public_functions(self._given, self.prefix).clones
        return [*filter(rows_for, clones), *self._strays]

    @cached_property
    def _strays(self) -> dict[str, str]:
        origin = self.origin
        if not (origin.elf and EVERY_FUNCTION in self.names):
            return {}
        settings = origin.request.resolve()[1]
        return stray_kernels(load_foreign(origin.elf, self.target, settings, origin.stubs))

    @property
    def words(self) -> list[str]:
        """Of the command, those that its results depend on."""
        given = self.conditions
        words = ["leak", *self.names, *(f"--test={test}" for test in self.tests)]
        words += [f"--traces={given.traces}"] if given.traces else []
        return [*words, f"--model={given.model}", f"--noise={given.noise}", f"--seed={given.seed}"]


def export(path: Path, study: Study, progress: Callable[[str, int, int], None]) -> list[Path]:
    if path.suffix not in WRITERS:
        raise InputError(f"--export takes a file whose name ends in {' or '.join(WRITERS)}")
    if sum(len(row.tests) for row in study.rows) != 1:
        raise InputError("--export writes one test of one row, such as: fourq-all --test point")
    files = [companion(path), path] if path.suffix == ".npy" else [path]
    for file in files:
        if os.path.lexists(file):
            raise InputError(f"{file} exists: move it away, or choose another name")
    require_writable(path)
    [row] = study.rows
    recording = study.laboratory(row).recording(row, row.tests[0])
    if (size := 2 * recording.traces * len(recording.span)) > MAX_BYTES:
        raise InputError(f"that is {size / 2**30:,.1f} GiB, and the limit is {MAX_BYTES >> 30}")
    with staging(path) as folder:
        if size > shutil.disk_usage(folder).free:
            raise InputError(f"that is {size >> 20:,} MiB, and {path.parent} has less room")
        traces = traces_of(recording, partial(progress, row.name))
        WRITERS[path.suffix](folder / path.name, recording, traces)
        return [(folder / file.name).replace(file) for file in files]

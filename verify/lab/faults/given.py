"""A user's own image: which of its functions can be faulted, and why the others cannot."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from limbsmith.generator.errors import InputError
from limbsmith.generator.library import Library
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.inventory import other_prefixes, public_functions
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.lab.faults.specimens import Specimen, caller_of
from limbsmith.verify.lab.faults.subjects import PROTECTED, SUBJECTS, Subject

_HEADER = "src/limbsmith.h"
_KEEP = "keep it under link-time optimisation with -Wl,-u,NAME"


class Given:
    def __init__(self, image: Image, prefix: str) -> None:
        self.image, self._prefix = image, prefix
        self._inventory = public_functions(image, prefix)

    def has(self, subject: Subject) -> bool:
        return subject.function in self._inventory.symbols | self._inventory.clones

    def is_local(self, subject: Subject) -> bool:
        return not {subject.function, *subject.needs}.isdisjoint(self._inventory.local)

    def subjects(self, named: Sequence[Subject]) -> Sequence[Subject]:
        """Those that are named, or else every protected one that it has."""
        found = named or list(filter(self.has, PROTECTED))
        missing = [subject.symbol(self._prefix) for subject in found if not self.has(subject)]
        if missing:
            raise InputError(f"the image has no {', '.join(missing)}: if it should, {_KEEP}")
        if not found:
            plain = [x.function for x in SUBJECTS.values() if self.has(x)]
            advice = f": to fault a plain one, name it, as in `fault {' '.join(plain)}`"
            raise InputError("the image has no protected function" + advice * bool(plain))
        return found

    def user_of(self, subject: Subject) -> int:
        """The first of its users that the image has. Raises Fault unless the subject can be run."""
        symbols, needs = self._inventory.symbols, (subject.function, *subject.needs)
        if missing := [name for name in needs if name not in symbols]:
            raise Fault(f"the image has no {self._prefix}_{missing[0]} to call: {_KEEP}")
        if subject.control and not subject.prefixed and not self._inventory.has_random_bytes:
            raise Fault(f"the image has no random_bytes to stand in for: {_KEEP}")
        present = [number for number, name in enumerate(subject.users) if name in symbols]
        if subject.users and not present:
            users = " or ".join(SUBJECTS[name].symbol(self._prefix) for name in subject.users)
            raise Fault(f"the key that it makes cannot be tried without {users}")
        return min(present, default=0)

    def specimen(self, subject: Subject, library: Library) -> Specimen:
        """`library` has every feature. A caller of ours goes after the user's code."""
        if not subject.caller:
            return Specimen(self.image, library, {})
        image, flash, entry = self.image, self.image.target.flash, subject.entry(self._prefix)
        aliases = "".join(
            f".global {name}\n.type {name}, %function\n.set {name}, {image.symbols[name] | 1:#x}\n"
            for name in map(library.symbol, (subject.function, *subject.needs))
        )
        files = caller_of(subject, library) | {_HEADER: library.files[_HEADER], "image.S": aliases}
        ends = [at + len(data) for at, data in image.data if flash.start <= at < flash.end]
        gap = max([flash.start + len(image.flash), *ends]) - flash.start
        ours = Objects(image.target, files).link([entry], gap)
        joined = replace(
            image,
            flash=image.flash.ljust(gap, b"\xff") + ours.flash[gap:],
            symbols=image.symbols | {entry: ours.symbols[entry]},
            functions=image.functions + [x for x in ours.functions if x[0] >= flash.start + gap],
        )
        return Specimen(joined, library, {})

    def others(self, faulted: Iterable[Subject]) -> dict[str, str]:
        """Each public function that these subjects do not call, with the reason."""
        called = {name for subject in faulted for name in (subject.function, *subject.needs)}
        protected, inventory = {subject.function for subject in PROTECTED}, self._inventory
        symbols = {name: copies[0] for name, copies in inventory.clones.items()}
        reasons = {
            symbol: "it was not named" if name in protected else "it has no defence against faults"
            for name, symbol in (symbols | inventory.symbols | inventory.field).items()
            if name not in called
        }
        for prefix in other_prefixes(self.image, self._prefix):
            reasons[f"{prefix}_*"] = f"it is another library: run again with --set prefix={prefix}"
        return reasons

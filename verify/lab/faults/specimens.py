"""An image that is faulted, and how we build one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from limbsmith.generator.library import Library
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.toolchain import Compiler, Objects
from limbsmith.verify.lab.faults.subjects import SUBJECTS, Subject
from limbsmith.verify.lab.source import DEBUG_FLAG, SERVED_SOURCE, Sources

CALLER = "caller.c"


@dataclass(frozen=True, eq=False)
class Specimen:
    image: Image
    library: Library  # it says what each kernel is
    files: Mapping[str, str]  # that the image was built from, if they are known

    @property
    def prefix(self) -> str:
        return self.library.settings.prefix

    @property
    def arithmetic(self) -> set[str]:
        """The kernels that neither decide nor return a verdict."""
        kernels = (program.kernel for program in self.library.programs.values())
        return {self.library.symbol(x.name) for x in kernels if not (x.decides or x.returns)}

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.image, self.files)


def caller_of(subject: Subject, library: Library) -> dict[str, str]:
    return {CALLER: subject.caller.replace("ls_", library.symbol(""))} if subject.caller else {}


class Workshop:
    """One library as it is shipped, compiled once. Our only flag is for line numbers."""

    def __init__(
        self, library: Library, features: str, compiler: Compiler, cflags: Sequence[str] = ()
    ) -> None:
        self._library, self._files = library, dict(library.files)
        self._subjects = [subject for subject in SUBJECTS.values() if subject.features == features]
        for subject in self._subjects:
            self._files |= caller_of(subject, library)
            self._files |= {} if subject.prefixed else SERVED_SOURCE
        self._objects = Objects(
            library.target, self._files, compiler, [DEBUG_FLAG], library.settings, cflags
        )
        self._optimises_links = any(flag.startswith("-flto") for flag in cflags)
        self._link = cache(self._linked)

    def specimen(self, subject: Subject) -> Specimen:
        """The subjects share one image. But an optimising linker inlines most where it is given
        least, so it is given only what one subject calls."""
        return self._link(*[subject] if self._optimises_links else self._subjects)

    def _linked(self, *subjects: Subject) -> Specimen:
        prefix = self._library.settings.prefix
        roots = {root for subject in subjects for root in subject.roots(prefix)}
        return Specimen(self._objects.link(sorted(roots)), self._library, self._files)

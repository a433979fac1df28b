"""An image that is faulted, and how we build one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from limbsmith.generator.library import Library
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.toolchain import Compiler
from limbsmith.verify.lab.faults.targets import FaultTarget, fault_targets
from limbsmith.verify.lab.source import SourceMap, compile_with_lines


@dataclass(frozen=True, eq=False)
class FaultImage:
    image: Image
    library: Library  # it says what each kernel is
    files: Mapping[str, str]  # that the image was built from, if they are known

    @property
    def arithmetic(self) -> set[str]:
        """The kernels that neither decide nor return a verdict."""
        kernels = (program.kernel for program in self.library.programs.values())
        return {self.library.symbol(x.name) for x in kernels if not (x.decides or x.returns)}

    @cached_property
    def sources(self) -> SourceMap:
        return SourceMap(self.image, self.files)


def wrapper_files(target: FaultTarget, library: Library) -> dict[str, str]:
    if not target.wrapper:
        return {}
    return {"caller.c": target.wrapper.source.replace("ls_", library.symbol(""))}


class LibraryBuild:
    """One library as it is shipped, compiled once for all the targets that need its features."""

    def __init__(
        self, library: Library, features: str, compiler: Compiler, cflags: Sequence[str] = ()
    ) -> None:
        self._library, self._files = library, dict(library.files)
        self._targets = [x for x in fault_targets().values() if x.features == features]
        for target in self._targets:
            self._files |= wrapper_files(target, library)
        self._objects = compile_with_lines(library, self._files, compiler, cflags)
        self._optimises_links = any(flag.startswith("-flto") for flag in cflags)
        self._link = cache(self._linked)

    def image_for(self, target: FaultTarget) -> FaultImage:
        """The targets share one image. But an optimising linker inlines most where it is given
        least, so it is given only what one target calls."""
        return self._link(target) if self._optimises_links else self._link(*self._targets)

    def _linked(self, *targets: FaultTarget) -> FaultImage:
        prefix = self._library.settings.prefix
        roots = {root for target in targets for root in target.roots(prefix)}
        return FaultImage(self._objects.link(sorted(roots)), self._library, self._files)

"""Builds the kernels of a library, with whatever they call."""

from collections.abc import Callable, Iterable, Iterator

from ..errors import GenerationError
from .builder import build
from .choices import Choices
from .program import Call, Program, Traits, walk
from .signature import Kernel


def build_all(
    kernels: Iterable[Kernel],
    traits: Traits,
    choices: Callable[[Kernel], Choices],
    earlier: Iterable[Kernel] = (),
) -> list[Program]:
    return list(build_each(kernels, traits, choices, earlier))


def build_each(
    kernels: Iterable[Kernel],
    traits: Traits,
    choices: Callable[[Kernel], Choices],
    earlier: Iterable[Kernel] = (),
) -> Iterator[Program]:
    """The programs of the kernels and of their callees, with each callee before its callers.

    A callee that is among those built `earlier` is not built again. A name is a symbol of the
    library, so kernels that share one count as one, and must have the same contract.
    """
    listed = {kernel.name: kernel for kernel in kernels}
    built = {kernel.name: kernel for kernel in earlier if kernel.name not in listed}

    def add(kernel: Kernel, callers: tuple[str, ...]) -> Iterator[Program]:
        name = kernel.name
        if name in callers:
            raise GenerationError(f"a kernel may not call itself: {' → '.join((*callers, name))}")
        if name in built:
            return
        kernel = listed.get(name, kernel)
        program = build(kernel, traits, choices(kernel))
        for callee in (x.kernel for x in walk(program.body) if isinstance(x, Call)):
            yield from add(callee, (*callers, name))
            namesake = built[callee.name]  # only their descriptions may differ
            if vars(callee) | {"describe": namesake.describe} != vars(namesake):
                raise GenerationError(f"two different kernels are named {callee.name}: rename one")
        built[name] = program.kernel
        yield program

    for kernel in listed.values():
        yield from add(kernel, ())

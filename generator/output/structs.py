"""Prints the C types of the shapes that kernels take, so that the two cannot disagree."""

from collections.abc import Iterable, Iterator

from ..dsl.signature import Array, Shape, Struct
from ..errors import GenerationError

# The types that C has already.
_SIZEOF = {
    "uint8_t": "1",
    "uint32_t": "4",
    "unsigned": "sizeof(unsigned)",
    "ls_limb": "sizeof(ls_limb)",
}


def _named(shape: Shape) -> Iterator[Shape]:
    """The shapes within one that need a declaration, each after those of its members."""
    if isinstance(shape, Array):
        yield from _named(shape.entry)
    elif shape.c_type not in _SIZEOF:
        for _, member in shape.members if isinstance(shape, Struct) else ():
            yield from _named(member)
        yield shape


def _member(name: str, shape: Shape) -> str:
    if unit := _SIZEOF.get(shape.c_type):
        length = "" if unit == str(shape.size) else f"[{shape.size} / {unit}]"
        return f"{shape.c_type} {name}{length};"
    if isinstance(shape, Array):
        return _member(f"{name}[{shape.count}]", shape.entry)
    return f"{shape.c_type} {name};"


def _declaration(shape: Shape) -> str:
    if isinstance(shape, Struct):
        members = [_member(name, member) for name, member in shape.members]
    else:
        members = [f"ls_limb limb[{shape.size} / sizeof(ls_limb)];"]
    return "\n    ".join(["typedef struct {", *members]) + f"\n}} {shape.c_type};"


def struct_declarations(shapes: Iterable[Shape]) -> list[str]:
    """A kernel may take only the start of a struct, so each type is that of its longest shape."""
    named = [x for shape in shapes for x in _named(shape)]
    longest = {x.c_type: x for x in sorted(named, key=lambda x: x.size)}
    for shape in named:
        start = longest[shape.c_type].cells[: len(shape.cells)]
        if [cell.size for cell in shape.cells] != [cell.size for cell in start]:
            raise GenerationError(f"two shapes with different layouts are named {shape.c_type}")
    in_order = dict.fromkeys(x.c_type for name in sorted(longest) for x in _named(longest[name]))
    return [_declaration(longest[name]) for name in in_order]

"""Keeps a user's names from breaking the C and C++ that they are written into."""

import re
from collections.abc import Container

from .errors import fail

MAX_LENGTH = 48
_WORDS = """
alignas alignof and_eq asm auto bitand bitor bool case catch char char8_t char16_t char32_t class
co_await co_return co_yield compl concept const const_cast consteval constexpr constinit decltype
default delete do double dynamic_cast enum explicit export extern false float friend goto inline
int long mutable namespace new noexcept not_eq nullptr operator or_eq private protected public
register reinterpret_cast requires restrict short signed sizeof static static_assert static_cast
struct switch template this thread_local throw true typedef typeid typename typeof typeof_unqual
union unsigned using virtual void volatile xor xor_eq
NULL complex errno imaginary linux noreturn stderr stdin stdout unix
"""
# The keywords that Python does not share, the usual macros, the standard types, and ours.
_RESERVED = re.compile("|".join([*_WORDS.split(), r"\w+_t", r"(?i:ls|limbsmith)_\w*"]))
# A parameter is also in scope in portable C, and beside the builder's temporaries. A name in
# capitals may be a macro of a chip's header, such as the flags N and Z.
_SHADOWING = re.compile(
    r"answer|wipe|hide\w*|(load|store)\d\w*|do_\w+|t\d+|clear_registers|[^a-z]+"
)


def identifier(name: object, what: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"_?[A-Za-z][A-Za-z0-9_]*", name):
        fail(
            f"{what} becomes a name in C, and {name!a:.60} cannot: use the letters a to z, digits "
            "and _, and begin with a letter"
        )
    if len(name) > MAX_LENGTH:
        fail(f"{what} has {len(name)} characters: shorten it to {MAX_LENGTH}")
    return name


def member_name(name: str) -> str:
    """C callers write it, so it is refused where a parameter's would be changed."""
    if _RESERVED.fullmatch(identifier(name, "a member's name")) or name.startswith("_"):
        fail(f"a member cannot be named {name}, which is reserved in C or C++: rename it")
    return name


def parameter_name(name: str, taken: Container[str]) -> str:
    name = name.removeprefix("_")
    if _RESERVED.fullmatch(name) or _SHADOWING.fullmatch(name):
        name = f"the_{name}_" if name.endswith("_t") else f"the_{name}"
    while name in taken:
        name += "_"
    return name

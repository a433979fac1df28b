"""The preprocessor's lines that keep a library out of any build in which it would be wrong."""

import textwrap

from limbsmith.generator.isa.architecture import Refusal
from limbsmith.generator.isa.target import Target
from limbsmith.generator.targets import architecture_of

_NARROW_INT = Refusal(
    ("defined(__SIZEOF_INT__) && __SIZEOF_INT__ < 2",), "int has only 8 bits", "drop -mint8"
)
_WIDTH = 96


def guard_lines(target: Target, secret_addresses: bool) -> list[str]:
    """The `#if` and `#elif` branches, each with its `#error`. The template closes them."""
    own = architecture_of(target).builds.refusals(target, secret_addresses)
    lines: list[str] = []
    for refusal in *own, _NARROW_INT:
        several = len(refusal.signs) > 1
        signs = (f"({sign})" if several and "&&" in sign else sign for sign in refusal.signs)
        condition = f"{'#elif' if lines else '#if'} {' || '.join(signs)}"
        lines.append(" \\\n    ".join(textwrap.wrap(condition, _WIDTH, break_long_words=False)))
        message = f"This library is for {target.name}, but {refusal.reason}: {refusal.cure}"
        lines.append(f'#error "{message}"')
    return lines

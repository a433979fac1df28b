"""What a kernel must compute. It is stated once, and apart from the kernel's description.

`limbsmith verify` evaluates a specification on integers (see integers.py), and `limbsmith prove`
on symbols. It has one or more of three statements, and all that it has must hold:

function(*inputs)
    The numbers of the output, modulo `modulus`, by +, −, * and ** alone. An input of one number
    comes as that number, a longer one as a list, and a count as an int.
claim(c, r, *inputs)
    A condition on whole numbers. `r` lists the numbers of the output and then any returned bit.
    Each input is a list too. `c` has what Python's operators cannot say: see `Operations`.
equations(c, r, *inputs)
    Pairs of whole numbers that must be equal, for a kernel whose data are bits. These may use
    ^, &, |, shifts and remainders by powers of two. They stand alone.

A user's kernel has none of these. Its specification is `STATED` in its own contract: see plain/.

The bounds that the kernel's contract puts on its outputs must hold as well.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from limbsmith.generator.dsl.signature import Cell, Count, Input, Kernel, Length
from .hints import Hint

Number = Any  # an int, or what the prover has in its place
Numbers = Sequence[Number]
Inputs = Mapping[str, Numbers]  # by the name of each parameter. A count is a list of one.
Equations = Iterator[tuple[Number, Number]]

EXACT = 2**1279 - 1  # a prime beyond any buffer's numbers: congruent modulo this is equal
CASE = "the case"  # among the inputs: which of the specification's cases they lie in


@dataclass(frozen=True)
class Specification:
    modulus: int = EXACT
    function: Callable[..., Any] | None = None
    claim: Callable[..., Any] | None = None
    equations: Callable[..., Any] | None = None
    stated: bool = False  # it is the kernel's `statement`
    reduced: bool = False  # the output is below the modulus, whatever its stated bound
    accepted: int = 0  # if the kernel returns 0, so are this many numbers of the output
    # Inputs in whose numbers one bit matters, each with its place given the counts. The function
    # gets the numbers and then their bits, and the prover takes each bit as 0 and as 1 in turn.
    # A name such as "input.member" stands for one of an input's numbers.
    bits: Mapping[str, Callable[..., int]] = field(default_factory=dict)
    # What the kernel does to its inputs with ^, & and |, before the function gets them. It is given
    # the bits of a limb, those of a word, and the inputs. It must cut numbers into such words, by
    # `divmod`, so that the prover sees the kernel's own. Any size of word must give one result.
    logic: Callable[[int, int, Inputs], Inputs] | None = None

    # The function states what a count of 1 does. A greater count does that again to the output.
    stepwise: bool = False

    # The statements may hold for only some inputs.
    counts: Sequence[int] = ()  # the values of the count that are allowed, if not all
    # Given a maker of unknowns and the bits of a limb: each case's numbers, by input and cell.
    # The function gets the index of the case as one more argument.
    cases: Callable[..., Sequence[Mapping[tuple[str, str], Number]]] | None = None
    proviso: str = ""  # those inputs in words, to be shown beside the verdict

    # For the prover.
    indices: tuple[str, ...] = ()  # inputs that it takes at each of their values in turn
    iterated: bool = False  # the count says how often to do what a count of 1 does
    looped: bool = False  # with equations: the count only says when a long loop ends
    canonical: bool = False  # with equations: compare decision diagrams, and not circuits
    substituted: bool = False  # with equations: a caller's proof puts them in place of its results
    # Its first input is a table in the form that the named kernel gives it. By the two
    # specifications together, its one output is an entry as it was before, with its bounds.
    entry_of: str = ""
    hint: Hint | None = None

    # For the test.
    tested: Callable[..., bool] | None = None  # a further claim, unproved, on every input
    long: bool = False  # it makes hundreds of products, so it gets a quarter of the examples
    near: int = 0  # inputs are drawn near this number, if not near the modulus
    rare: Sequence[Sequence[int]] = ()  # values of the first input that drawing would not find
    # Given drawn inputs: others to try too, each naming only what it changes. Any beyond the
    # contract's bounds are left out.
    related: Callable[[Inputs], Iterable[Inputs]] | None = None

    def __post_init__(self) -> None:
        assert bool(self.function or self.claim) + bool(self.equations) + self.stated == 1

    def narrowed(
        self, kernel: Kernel, inputs: Inputs, unknown: Callable[..., Number], limb_bits: int
    ) -> Iterator[Inputs]:
        """The inputs, or if there are cases, the inputs as each case replaces some of them."""
        if not self.cases:
            yield inputs
            return
        for index, case in enumerate(self.cases(unknown, limb_bits)):
            numbers = {name: list(values) for name, values in inputs.items()}
            for buffer in (x for x in kernel.parameters if isinstance(x, Input)):
                for n, cell in enumerate(buffer.shape.cells):
                    if (buffer.name, cell.name) in case:
                        numbers[buffer.name][n] = case[buffer.name, cell.name]
            yield numbers | {CASE: [index]}

    def after_logic(self, inputs: Inputs, limb_bits: int, word_bits: int) -> Inputs:
        return self.logic(limb_bits, word_bits, inputs) if self.logic else inputs

    def bit_of(self, buffer: Input, cell: Cell) -> Callable[..., int] | None:
        return self.bits.get(buffer.name) or self.bits.get(f"{buffer.name}.{cell.name}")

    def with_bits(self, kernel: Kernel, inputs: Inputs) -> Inputs:
        """Each input that `bits` names is followed by the bit of each of its numbers."""
        counts = [inputs[x.name][0] for x in kernel.parameters if isinstance(x, Count)]
        found = dict(inputs)
        for buffer in (x for x in kernel.parameters if isinstance(x, Input) and self.bits):
            for cell, x in zip(buffer.shape.cells, inputs[buffer.name], strict=True):
                if place := self.bit_of(buffer, cell):
                    above = divmod(x, 1 << at)[0] if (at := place(*counts)) else x
                    found[buffer.name] = [*found[buffer.name], divmod(above, 2)[1]]
        return found

    def values(
        self, kernel: Kernel, inputs: Inputs, residue: Callable[[Number], Number]
    ) -> Numbers:
        """What the function gives for inputs `with_bits`, once each number is made a residue."""
        assert self.function
        given = []
        for argument in arguments(kernel, inputs):
            if isinstance(argument, Sequence):
                residues = [residue(x) for x in argument]
                argument = residues if len(residues) > 1 else residues[0]
            given.append(argument)
        result = self.function(*given, *inputs.get(CASE, ()))
        return result if isinstance(result, Sequence) else [result]


def arguments(kernel: Kernel, inputs: Inputs) -> list[Any]:
    """In the order of the parameters: a list of numbers for each input, and each count."""
    given = (x for x in kernel.parameters if isinstance(x, Input | Count))
    return [inputs[x.name][0] if isinstance(x, Count) else list(inputs[x.name]) for x in given]


def sized_for(kernel: Kernel, inputs: Inputs) -> Kernel:
    """Its contract for the lengths among these inputs."""
    return kernel.sized(
        {x.name: inputs[x.name][0] for x in kernel.parameters if isinstance(x, Length)}
    )


def gives(function: Callable[..., Numbers]) -> Callable[..., Any]:
    """The equations which say that the results are `function(c, *inputs)`."""
    return lambda c, r, *inputs: zip(r, function(c, *inputs), strict=True)


COPY = Specification(EXACT, lambda a: a)
STATED = Specification(stated=True)

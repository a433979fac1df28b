"""Turns the declaration of a public function, in verify/protocols, into the calls that are run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from limbsmith.verify.harness.chip import with_long_length
from limbsmith.verify.proof.execution.image import Subject
from limbsmith.verify.proof.execution.values import Inconclusive
from limbsmith.verify.proof.functions.calls import Buffer, Call, Number, Script
from limbsmith.verify.specs.function import OK, Case, Operation, Parameter
from limbsmith.verify.specs.functions import FUNCTIONS

KEY_HEADER = 2  # a key object's kind and version, which are public
LENGTH = 300  # of a message at first: enough for a part of a block, a whole one, and a rest
OWN_STATE = 256  # bytes that a user's own SHA-512 may add to a state
# For a function with no secret. Each kernel's verdict is taken both ways, so any bytes serve that
# pass the checks of the C: these are two scalars below either group's order.
_PUBLIC = (bytes(range(1, 31)) + bytes(2)) * 2


def makers_of(name: str) -> list[str]:
    """The functions that make the states that it takes."""
    parameters = FUNCTIONS[name].parameters if name in FUNCTIONS else ()
    return [maker for parameter in parameters for maker in _makers(parameter)]


def _makers(parameter: Parameter) -> list[str]:
    if not (parameter.state and parameter.is_input):
        return []
    return [f"{parameter.state}_init", f"{parameter.state}_update"]


def source_address(subject: Subject) -> int:
    """Where the caller's ls_rng is taken to lie: somewhere that no instruction starts.

    That is just past the image. If an AVR's pointer cannot reach so far, it is the second word of
    an instruction.
    """
    image = subject.image
    end = image.target.flash.start + len(image.flash) + len(image.flash) % 2
    if (cpu := subject.cpu({})).pointer_to(end) < cpu.space:
        return end
    code = (subject.decoded(at, image.sizes[name]) for at, name in image.functions[1:])
    return next(at + 2 for function in code for at, instruction in function if instruction.size > 2)


def script_of(subject: Subject, name: str, symbols: Mapping[str, str]) -> Script:
    """`symbols` are those of the public functions, by name."""
    if name not in FUNCTIONS:
        raise Inconclusive("it has no declaration in verify/protocols")
    function = FUNCTIONS[name]
    writer = _Writer(subject, symbols, function.has_secrets)
    writer.call(name)
    parts = (*writer.buffers,), (*writer.numbers,), (*writer.calls,)
    return Script(*parts, function.has_secrets, _success(function))


def _good_case(function: Operation) -> Case:
    return function.case(None, bytes(range(32)))  # type: ignore[arg-type]  # only a state needs a chip


def _success(function: Operation) -> int | None:
    if function.returns == "void" or not function.has_secrets:
        return None
    return OK if any(x.state for x in function.parameters) else _good_case(function).status % 256


class _Writer:
    def __init__(self, subject: Subject, symbols: Mapping[str, str], has_secrets: bool) -> None:
        self._symbols = symbols
        self._subject, self._cpu, self._has_secrets = subject, subject.cpu({}), has_secrets
        self.buffers: list[Buffer] = []
        self.numbers: list[Number] = []
        self.calls: list[Call] = []

    def call(self, name: str, state: str = "") -> None:
        """With `state`, it is an earlier call, which makes that buffer."""
        function, image = FUNCTIONS[name], self._subject.image
        arguments: list[str | int] = []
        for at, parameter in enumerate(function.parameters):
            if state and parameter.state:
                arguments.append(state)
            else:
                arguments += self._arguments(function, at, f"{state}'s earlier " if state else "")
        if any(parameter.long for parameter in function.parameters):
            arguments = with_long_length(image.target.isa, *arguments)
        self.calls.append(Call(self._symbols[name], tuple(arguments)))

    def _arguments(self, function: Operation, at: int, owner: str) -> Iterator[str]:
        parameter = function.parameters[at]
        yield (name := owner + parameter.name)
        if parameter.kind == "number":
            self.numbers.append(Number(name, 1, (0, 1)))
        elif parameter.kind == "rng":
            source = self._cpu.pointer_to(source_address(self._subject))
            self.numbers += Number(name, source, (0, source)), Number("context", 0)
            yield "context"
        elif parameter.kind == "message":
            self.numbers.append(Number(length := f"{owner}length", 1 if owner else LENGTH))
            self.buffers.append(
                Buffer(name, length, known=bytes(0 if self._has_secrets else LENGTH))
            )
            yield length
        else:
            self.buffers.append(self._buffer(function, at, name))
            self._make_state(parameter, name)

    def _buffer(self, function: Operation, at: int, name: str) -> Buffer:
        parameter = function.parameters[at]
        size, known = parameter.size + (OWN_STATE if parameter.state else 0), b""
        if not size and not self._has_secrets:
            size, known = len(_PUBLIC), _PUBLIC
        elif not size:
            inputs = _good_case(function).inputs
            sample = inputs[sum(x.is_input for x in function.parameters[:at])]
            size, known = len(sample), sample[: KEY_HEADER if parameter.key_object else 0]
        written = parameter.kind in ("out", "updated")
        # The library refuses an output that overlaps a key object, and that too is run.
        free = [
            x for x in function.parameters if x is not parameter and x.kind not in ("rng", "number")
        ]
        meets = [x.name for x in free if parameter.key_object and "out" in (x.kind, parameter.kind)]
        pairs = function.overlaps() + function.overlaps(refused=True)
        may_be = [function.parameters[n].name for out, n in pairs if out == at]
        alignment = self._cpu.word if parameter.aligned else 1
        return Buffer(name, size, alignment, known, written, tuple(may_be), tuple(meets))

    def _make_state(self, parameter: Parameter, name: str) -> None:
        for index, maker in enumerate(_makers(parameter)):
            if self._symbols.get(maker) in self._subject.image.symbols:
                self.call(maker, name)
            elif index == 0:
                raise Inconclusive(f"the image has no {maker} to make its state")

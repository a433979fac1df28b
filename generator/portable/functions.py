"""A kernel as C functions: do_NAME works on bytes, and ls_NAME is the way in for the runtime."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..dsl.program import Call, Program, walk
from ..dsl.signature import ByValue, Count, Kernel, Length, Output, Parameter
from ..output.contract import comment, contract, prototype
from .printer import Body
from .statements import INDENT, lines

SAVED = 128  # bytes of each frame, for saved registers, arguments and alignment


@dataclass(frozen=True)
class CFunction:
    program: Program
    heading: list[str]
    lines: list[str]
    names: set[str]  # all that its text mentions
    stack: int  # an estimate in bytes, with its callees


def _c_type(parameter: Parameter) -> str:
    if isinstance(parameter, Count | ByValue):
        return "size_t " if isinstance(parameter, Length) else "uint32_t "
    return "uint8_t *" if isinstance(parameter, Output) else "const uint8_t *"


def _argument(parameter: Parameter) -> str:
    if isinstance(parameter, Count | ByValue) or parameter.shape.c_type == "uint8_t":
        return parameter.name
    return f"({_c_type(parameter)}){parameter.name}"


def _definition(head: str, *paragraphs: list[str]) -> list[str]:
    body = [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)]
    return [head, "{", *(line and INDENT + line for line in body[1:]), "}"]


def _worker(kernel: Kernel, body: Body) -> list[str]:
    start = [f"uint32_t {name}[{limbs}];" for name, limbs in body.arrays.items()]
    start += (f"(void){x.name};" for x in kernel.parameters if x.name not in body.names)
    end = [f"wipe({name}, {limbs});" for name, limbs in body.arrays.items()]
    if kernel.returns:
        end.append(f"return (unsigned){body.result};")
    parameters = ", ".join(_c_type(x) + x.name for x in kernel.parameters) or "void"
    head = f"static APART {'unsigned' if kernel.returns else 'void'} do_{kernel.name}({parameters})"
    return _definition(head, start, list(lines(body.statements)), end)


def _entry(kernel: Kernel) -> list[str]:
    call = f"do_{kernel.name}({', '.join(map(_argument, kernel.parameters))});"
    clearing = {"nothing": "", "registers": "clear_registers", "all": "ls_wipe_stack"}[kernel.scrub]
    texts = [call, f"{clearing}();", "NO_TAIL_CALL();"] if clearing else [call]
    if kernel.returns and clearing:
        answer = "(int)answer" if kernel.scrub == "all" else "answer"
        texts = [f"const unsigned answer = {call}", *texts[1:], f"return {answer};"]
    elif kernel.returns:
        texts = [f"return {call}"]
    return _definition(prototype(kernel).removesuffix(";"), texts)


def print_function(program: Program, earlier: Mapping[str, CFunction]) -> CFunction:
    kernel, body = program.kernel, Body(program)
    text = _worker(kernel, body) + ([] if kernel.private else ["", *_entry(kernel)])
    callees = (earlier[x.kernel.name] for x in walk(program.body) if isinstance(x, Call))
    frame = SAVED + 4 * sum(body.arrays.values()) + sum(x.size for x in body.statements)
    stack = frame + max((callee.stack for callee in callees), default=0)
    return CFunction(program, list(map(comment, contract(program))), text, body.names, stack)

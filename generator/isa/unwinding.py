"""Frame descriptions, with which a debugger finds a kernel's caller and the registers it saved.

They go in .debug_frame, and so take no flash. A private kernel describes only its own frame: the
public kernel above it has saved every register that it changes.
"""

from dataclasses import replace

from .machine import Instruction

SECTION, START, END = ".cfi_sections .debug_frame", ".cfi_startproc", ".cfi_endproc"


def described(item: Instruction, *directives: str, line: int = -1) -> Instruction:
    """With directives that hold from the end of one line of its text, by default the last."""
    line %= item.opcode.syntax.count("\n") + 1
    return replace(item, directives=(*item.directives, *((line, text) for text in directives)))


def guarded(item: Instruction, *directives: str, line: int = -1) -> Instruction:
    """The same, for a file in which `guard` says whether they are assembled."""
    return described(item, *(f"LS_CFI {text}" for text in directives), line=line)


def guard(condition: str) -> str:
    start = f"#if {condition}", SECTION, "#endif", ".macro LS_CFI directive:vararg"
    return "\n".join((*start, f"#if {condition}", "\\directive", "#endif", ".endm"))


def grown(size: int) -> str:
    """The stack has grown by that many bytes, or has shrunk."""
    return f".cfi_adjust_cfa_offset {size}"


def saved_at(register: str | int, offset: int) -> str:
    """Counted from the stack pointer."""
    return f".cfi_rel_offset {register}, {offset}"


def restored(register: str | int) -> str:
    return f".cfi_restore {register}"

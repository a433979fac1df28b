"""Small functions in assembly, for the tests of the emulators."""

import pytest

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.toolchain import Objects


def assemble(target, bodies, ending, prelude="", flags=(), gap=0):
    """Functions f0, f1, ..., each a body and then `ending`. A semicolon ends an instruction."""
    text = "".join(
        f".globl f{n}; .type f{n}, %function; f{n}:; {body}; {ending};"
        for n, body in enumerate(bodies)
    )
    source = f"{prelude}\n.text\n" + text.replace(";", "\n")
    return Objects(target, {"f.S": source}, flags=flags).link(gap=gap)


def breaks(machine, function, rule, *arguments):
    with pytest.raises(Fault, match=rule):
        machine.call(function, *arguments)


def check_rules(load, cases, *arguments):
    """Each case is a body and the rule that it breaks, or None. Returns the runs of the good ones.

    `load` makes a machine from the bodies.
    """
    machine, runs = load(*(body for body, _ in cases)), []
    for number, (_, rule) in enumerate(cases):
        if rule:
            breaks(machine, f"f{number}", rule, *arguments)
        else:
            runs.append(machine.call(f"f{number}", *arguments))
    return runs

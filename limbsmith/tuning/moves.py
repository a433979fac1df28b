"""The tuner's moves: small random changes to one kernel's choices."""

from __future__ import annotations

import random
from typing import Any, get_args

from limbsmith.generator.dsl.choices import Choices, FieldOperation
from limbsmith.generator.dsl.program import Add, walk
from limbsmith.generator.fields.field import MULTIPLY, SQUARE
from limbsmith.generator.library import Library


def _options(library: Library, name: str, choices: Choices) -> dict[str, tuple[Any, ...]]:
    """The values to try for each key that can matter to this kernel."""
    target, program = library.target, library.functions[name].program
    options: dict[str, tuple[Any, ...]] = {
        "reload": (True, False),
        "keep": (0, 4, 8, 16, 32, 64, 999),
        "spill_cost": (2, 3, 4, 6, 10, 20),
        "idle": (0, 4, 8, 12, 16, 20, 24, 32, 48, 64),
        "sweep": (0, 2, 4, 8, 16),
        "burst": (1, 2, 3, 4, 6, 8, 16),
    }
    if target.isa != "avr":  # where nothing stalls
        options["reach"] = (4, 8, 16, 32, 48, 64)
    if target.fpu:
        options["fpu_registers"] = (0, 8, 16, 20, 24, 28, 32)
    if any(method.startswith("scan") for method in program.methods):
        return options | {"block": (1, 2, 3, 4, 6, 8, 16), "unroll": (1, 2, 4, 8, 16)}
    sums = (operation for operation in walk(program.body) if isinstance(operation, Add))
    multiplies = any(term.y and not term.y.constant for add in sums for term in add.terms)
    if multiplies or "mul" not in choices.call:
        mersenne = not library.prime or library.prime.c == 1
        options |= {
            "multiply": tuple(MULTIPLY),
            "square": (*SQUARE, "multiply"),
            "reduce": ("pseudo-mersenne", "mersenne")[: 1 + mersenne],
            "block": (2, 3, 4, 5, 6, 8, 12, 16),
        }
        if name == "fourq_decompose":  # its products are cut short, and Karatsuba's then defy proof
            options["multiply"] = tuple(x for x in MULTIPLY if "karatsuba" not in x)
        if target.isa == "armv7em":
            options["lookahead"] = (0, 1, 2, 3, 4, 8)
        if target.isa == "msp430":
            options["result_pointer"] = (True, False)
    if "fp2" in name or program.steps:
        options["fp2_products"] = (3, 4)
        if choices.fp2_products == 3 and "mul" in choices.call:
            options["inline_last"] = (True, False)
    return options


def _toggle(items: tuple[Any, ...], item: object) -> tuple[Any, ...]:
    return tuple(sorted(set(items) ^ {item}))


def _change(library: Library, name: str, choices: Choices, source: random.Random) -> dict[str, Any]:
    steps, roll = library.functions[name].program.steps, source.random()
    if steps and roll < 0.35:
        order = list(choices.order if len(choices.order) == steps else range(1, steps + 1))
        start = source.randrange(steps)
        order.insert(max(start + source.randint(-4, 4), 0), order.pop(start))
        return {"order": tuple(order)}
    if steps and roll < 0.55:
        return {"swap": _toggle(choices.swap, source.randint(1, steps))}
    if roll > 0.85:
        return {"call": _toggle(choices.call, source.choice(get_args(FieldOperation)))}
    key, values = source.choice(list(_options(library, name, choices).items()))
    return {key: source.choice([x for x in values if x != getattr(choices, key)] or values)}


def neighbour(library: Library, name: str, choices: Choices, source: random.Random) -> Choices:
    """One change, or now and then more, since some pay only together."""
    for _ in range(source.choice((1, 1, 1, 2, 2, 3))):
        choices = choices.model_copy(update=_change(library, name, choices, source))
    return choices

"""A user's specification, which is a plain Python function of plain integers, bytes and lists.

`limbsmith verify` calls it. `limbsmith prove` interprets its source on unknowns, and so gets an
expression for each result that holds for every input. Neither uses the generator's arithmetic.

    readings.py     between the numbers in a buffer and the values that they stand for
    integers.py     the call on integers, and what is wrong with a kernel's results
    edges.py        inputs that are likely to show a fault
    terms.py        expressions of unknown whole numbers
    sequences.py    bytes and lists of those, of fixed or of run-time length
    records.py      the classes that may hold them
    flow.py         conditions, exceptions and loops of run-time length
    packing.py      the formats of `struct`
    operations.py   Python's operators and built-in functions
    source.py       a function's syntax, and its lines
    interpreter.py  statements, expressions and calls
    tracing.py      the whole run on unknowns
"""

"""The second step: what a kernel computes, as exact equations between whole numbers.

A register holds a linear form over atoms. Where the machine would wrap a sum round, the form is
cut into a carry and a word, and the equation of the cut is kept. A product of two words is a new
atom with its equation. Nothing is rounded or dropped, so all that follows from the equations and
the atoms' intervals is true of the code, for every input.

From them this step finds the dropped carries, bounds a value, shows two values congruent, and
decides linear claims. Each method can fail to show what is true, and none can show what is false.
AND, OR and XOR of unrelated words are only bounded here: they need the next step.

    forms.py             forms, atoms and their intervals
    bit_operations.py    masks and selections as arithmetic
    equations.py         cuts and products
    rewriting.py         substituting the equations, so that a chain's carries cancel
    bounds.py            bounds, by rewriting and by cases on a few bits
    carries.py           the value of each dropped carry
    residues.py          the normal form modulo an odd number
    modular.py           the same modulo a power of two, for words that wrap round on purpose
    solver.py            Z3, within a budget
    integer_encoding.py  the equations as Z3's integers, for claims.py
    claims.py            the operations of a specification's claim
    relaxation.py        the equations as Z3's reals and parities, which is quicker on a loop
    powers.py            residues as products of powers, for a secret exponent and a square root

A modulus that is near no power of two needs the bounds of whole numbers, and these files too:

    counting.py          an algebra that bounds counts of carries while the code runs
    cleared.py           the words that Montgomery's reduction makes 0
    corrections.py       which words belong to one number
    factoring.py         products of words, as products of numbers
    whole_numbers.py     bounds that rest on those of the numbers
    estimates.py         the carry that is dropped after a quotient is estimated
"""

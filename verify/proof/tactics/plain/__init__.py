"""A user's kernel, whose specification is plain Python: see specs/plain/. It needs no hint.

The specification's source is run on unknowns, and gives a term for each result. The kernel is run
on forms. The terms are then shown equal to the forms, or congruent for elements, from the inputs
up. A loop of run-time length is taken by induction, so the proof is for every length.

Samples guide all of this, and so do guesses at what a loop keeps. Each guess is checked.

    samples.py      the values of the atoms on a few inputs
    deciding.py     questions to Z3
    translation.py  from terms to forms and residues
    splitting.py    each value of an index, or of short inputs, in turn
    matching.py     which of the kernel's words hold a term, and the proof that they do
    lengths.py      branches and addresses that depend on a length
    runs.py         the run on forms, its calls, and its goals
    invariants.py   the guess at a loop's invariant
    loops.py        the induction
    cases.py        the cases that cover all lengths
    search.py       after a failure, an input that shows it
"""

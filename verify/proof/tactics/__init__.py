"""The fourth step: from runs of a kernel to its specification.

The plain tactic runs the kernel on forms, for each count and each value of an index, and gathers
what must hold of the outputs and at each call. The algebra then proves it all. If a carry is lost
on the way, the kernel may be a division, and the tactics for those are tried in turn. A few methods
cannot be seen from the code's form, so a specification may name one by a hint (specs/hints.py).

No tactic knows a kernel's name or a curve's constants. It may guess where the code keeps a number,
but it uses only what the symbolic run is seen to hold there. It must end at the specification
itself, by `Proof.expect` or by `conclude`. So a wrong guess or a wrong hint only fails a proof.

    meaning.py         a specification, applied to symbols
    obligations.py     the symbolic run, what it must show, and the proof of that
    checkpoints.py     stopping a run part of the way through, and reading its state
    induction.py       a kernel that repeats one step, for every count
    reduction.py       a remainder by an estimated quotient, in one step or a limb at a time
    theorems.py        from a tactic's own theorem to the specification, for the next four
    lattice.py         Babai's rounding
    hensel.py          Hensel's division
    binary_gcd.py      a ratio by the binary gcd
    divsteps/          an inverse by division steps, and how many of those it takes
    deduction.py       a specification's own argument from its callees' contracts
    exponents.py       a power by a secret exponent, and a square root
    plain/             a user's kernel, against its specification in plain Python
    choice.py          which tactic is used
    wiping.py          the wipes of the stack and the registers, which have no output
    leftovers.py       that a kernel which wipes up after itself leaves no data
    counterexample.py  after a failure, the search for an input that shows it
"""

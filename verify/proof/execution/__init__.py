"""The first step: run machine code on values that may be unknown.

Each instruction is written once, with Python's operators on exact integers, and each kind of value
gives those operators its meaning. A run stops if a branch, an address or a division meets a value
that is not known. An address is a function of where the buffers lie, so one run covers every place.

A run that ends with all of its data unknown therefore proves that the kernel's path and addresses
depend on no secret, that it keeps to its buffers and its frame, and that it writes all its output.
A write to an output makes the same bytes unknown in each input that may be that buffer, so the run
covers every overlap too. This says nothing of what the output is, nor of an instruction's time.

    values.py      unknowns and addresses, and the ways in which a proof fails
    traced.py      public numbers that remember how they were computed, for the last step
    memory.py      buffers and the stack, with what may be done to each
    interrupts.py  Ctrl-C
    budget.py      the work that one proof may do
    cpu.py         the processor that each ISA completes, and flags.py for those that have flags
    image.py       an image with its kernels' contracts
    run.py         one run of a kernel, the checks at each call and return, and the footprint
    verdicts.py    what is reported
"""

"""The prover. It shows that each kernel of a linked image is right for every input, and that no
secret steers a kernel or a public function.

The claim about a kernel is its contract, which the generator declares, and its specification, in
verify/specs/. Nothing else of the generator's is believed. Each folder is one step of the argument,
opens with its part of it, and imports only those before it:

1. execution/  The machine code is run with all its data unknown. If the run ends, the kernel takes
               one path whatever its data, and touches only its own buffers and frame.
2. algebra/    So one run on symbols stands for every input. It gives each output as a polynomial,
               with an exact equation for every carry and product. Those give bounds and identities.
3. bits/       A kernel that shifts and masks is run on the bits of a circuit instead.
4. tactics/    A tactic gets from such runs to the specification. It may guess, but it checks each
               guess. A callee is replaced by its contract, so a proof holds if its callees' do.
5. functions/  The C of each public function is run with its secrets unknown, over those contracts.

These are trusted: the meaning of each instruction, in verify/isa/NAME/semantics.py; the contracts
and specifications; the files of these five folders; Python and Z3; and SymPy's test for primes.
The prover is not complete, so right code can be left unproved.

    prover.py       takes one kernel through the steps, to its verdict
    headings.py     checks that the comment above a kernel states the contract that was proved
    linking.py      builds the images of a library's files
    recognising.py  finds the settings of a user's image
    library.py      gives every verdict of a library, on several workers
    mutation.py     the changes to an instruction that each ISA lists
    mutants.py      the control: no changed kernel that fails a test may be proved
"""

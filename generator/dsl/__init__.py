"""What limbsmith's own kernels are described with. Users have `limbsmith.dsl`, a layer over it.

A description is Python that runs once for each machine, under a contract from signature.py. It gets
the builder and then each parameter. Its numbers, elements and buffers have values only later, so
Python cannot decide on them. Each misuse raises `GenerationError`, with the line and the cure.

    @kernel("muladd", "r = a·b + c", Output("r", F.shape, ("a", "c")), A, B, C)
    def muladd(b, r, x, y, z):
        (F.load(x) * F.load(y) + F.load(z)).store(r)

To ship a kernel, list it and its callees in a `Component` of its curve's family.py, or in
`field_kernels`, and give it a specification in verify/specs/. `verify` and `prove` need that.

    signature.py  shapes, parameters and `Kernel`. fitting.py has shapes that vary by machine.
    builder.py    scratch, constants, calls and loops. loop.py has what a loop carries and walks.
    memory.py     members, entries, views, loads and stores
    numbers.py    bounded integers and sums of products. lemmas.py has the bounds beyond intervals.
    footprint.py  refuses a read of what was never written, and an output that is not written whole
    program.py    the limb program that a description becomes

Inputs are secret unless they say otherwise, and so is whatever is made from them. A secret cannot
be a loop's count. It is an address only by `at(index, secret_address=True)`, and is returned only
after `reveal()`. To choose by one, see arithmetic/selection.py and arithmetic/scan.py.

An element is held as a number, its form, which code for any field must not take for its residue.
It is read only when it is used, so `field.element(ref.load())` is the way to read one at once.

The builder takes on trust the bounds that are given to `assume`, `view` and `Number(...)`, and that
a callee writes its outputs whole. The prover takes none of that on trust.
"""

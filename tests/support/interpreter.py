"""Runs a limb program on integers, and checks every bound that it claims, lemmas included."""

from limbsmith.generator.dsl import program as ir
from limbsmith.generator.dsl.numbers import LOGIC

MACHINES = [ir.Traits(8), ir.Traits(16), ir.Traits(32), ir.Traits(32, free_addends=True)]


class BrokenBound(AssertionError):
    pass


class Interpreter:
    """A kernel that is called has its output first, and its program among the `callees`."""

    def __init__(self, program, callees=()):
        self.program, self.bits = program, program.traits.bits
        self.callees = {callee.kernel.name: callee for callee in callees}
        self.values, self.memory, self.lemmas = {}, {}, set()

    def run(self, *inputs):
        """Takes bytes or a count for each input, and gives the output's bytes."""
        self.memory.clear()
        output, *others = self.program.arguments
        for argument, value in zip(others, inputs, strict=True):
            if isinstance(argument, ir.Region):
                self.memory[argument] = value
            else:
                self._set(argument, value)
        self._run(self.program.body)
        return bytes(self.memory[output])

    def _get(self, value):
        return value.max if getattr(value, "constant", False) else self.values[value]

    def _join(self, limbs):
        return sum(self._get(limb) << self.bits * i for i, limb in enumerate(limbs))

    def _set(self, limbs, value, bound=None, lemmas=()):
        self.lemmas.update(lemmas)
        if bound is not None and value > bound:
            raise BrokenBound(f"{value:#x} > {bound:#x}, by {lemmas}")
        for i, limb in enumerate(limbs):
            self.values[limb] = value >> self.bits * i & 2**self.bits - 1
            if self.values[limb] > limb.max:
                raise BrokenBound(f"a limb of {value:#x} is above {limb.max:#x}")

    def _offset(self, address):
        return address.offset + (self.values[address.base] if address.base else 0)

    def _place(self, access):
        region, start = access.address.region, self._offset(access.address)
        assert start + access.size <= region.size
        data = self.memory.setdefault(region, bytearray(region.data or region.size))
        return data, slice(start, start + access.size)

    def _argument(self, argument):
        if not isinstance(argument, ir.Access):
            return self._join(argument)
        data, span = self._place(argument)
        return data[span]

    def _run(self, body):
        get = self._get
        for op in body:
            match op:
                case ir.Load():
                    data, span = self._place(op.access)
                    self._set([op.out], int.from_bytes(data[span], "little"))
                case ir.Store():
                    data, span = self._place(op.access)
                    data[span] = get(op.value).to_bytes(4, "little")[: op.access.size]
                case ir.Add():
                    terms = (
                        get(t.x) * (get(t.y) if t.y else 1) << self.bits * t.column
                        for t in op.terms
                    )
                    self._set(op.outs, sum(terms), op.max, op.lemmas)
                case ir.Subtract():
                    difference = self._join(op.a) - self._join(op.b)
                    self._set(op.outs, difference)
                    self._set([op.borrow], -(difference < 0))
                case ir.Logic():
                    self._set([op.out], LOGIC[op.kind](get(op.a), get(op.b)))
                case ir.Shift():
                    self._set([op.out], self._join([op.low, op.high]) >> op.right)
                case ir.Relabel():
                    self._set(op.outs, self._join(op.ins), op.max, op.lemmas)
                case ir.Advance():
                    self.values[op.out] = self._offset(op.address) + get(op.index) * op.stride
                case ir.Loop():
                    state = [get(carried.first) for carried in op.carried]
                    is_open = isinstance(op, ir.While)
                    for _ in range(op.count.max if is_open else get(op.count)):
                        if is_open and state[0]:
                            break
                        self.values.update(zip([c.current for c in op.carried], state, strict=True))
                        self._run(op.body)
                        state = [get(carried.next) for carried in op.carried]
                    self.values.update(zip([c.final for c in op.carried], state, strict=True))
                case ir.Call():
                    callee = Interpreter(self.callees[op.kernel.name], self.callees.values())
                    output, *others = op.arguments
                    data, span = self._place(output)
                    data[span] = callee.run(*map(self._argument, others))
                case _:
                    raise NotImplementedError(op)

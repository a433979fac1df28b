"""Every misuse is an error at the user's own line, which says what to write instead."""

import runpy
from textwrap import dedent, indent

import pytest

from limbsmith.dsl import KernelError
from limbsmith.dsl.definition import UserKernel
from limbsmith.dsl.library import internal_kernels
from limbsmith.generator.dsl.program import Traits

PRELUDE = """
from limbsmith.dsl import *
F, G = Field("2^130 - 5"), Field("2^127 - 1")
class Point(Struct):
    x: F
    y: F
anything = kernel(spec=lambda *given: 0)
@anything
def double(x: F) -> F:
    return x + x
@anything
def swap(x: InOut[F], y: InOut[F]) -> None:
    x.value, y.value = y.value, x.value
@anything
def clear(n: Count, data: InOut[Bytes]) -> None:
    for byte in data:
        byte.value = 0
@anything
def pair(a: Bytes[Count("n")], b: Bytes[Count("n")]) -> UInt[1]:
    return 0
"""
HEAD = """
@anything
def k(x: F, g: G, n: UInt[8], bit: UInt[1], b: Bytes[4], p: Point, data: Bytes, count: Count) -> F:
    v, row = Variable(UInt[8], 0), Variable(Array[UInt[8], 4], [*b])
"""

# Statements of that kernel. The line to be blamed is the first, or else the one marked with `#!`.
STATEMENTS = {
    "if bit: pass": "select(bit, if_true=x, if_false=y)",
    "while n > 0: pass": "select(",
    "bit and n": "join bits with &",
    "min(n, 3)": "select(",
    "if x == 0: pass": "select(",
    "if p: pass": "compare it with ==",
    "n in (1, 2)": "select(",
    "{n: 1}": "compare with ==",
    "range(count)": "repeat(count)",
    "[1, 2][bit]": "Array[type, length](list)",
    "int(n)": "only when the kernel runs",
    "x + g": "F(x.to_int())",
    "F(g)": "x.to_int()",
    "x * n": "write F(x)",
    "n * x": "write F(x)",
    "n & x": "x.to_int()",
    "x < x": "x.to_int()",
    "x % 5": "x.to_int()",
    "x.square()": "x * x",
    "x ** n": "square and `select`",
    "x / 0": "divides by zero",
    "x * 0.5": "no floats",
    "n + 0.5": "no floats",
    "F(2**-1)": "no floats",
    "n / 2": "write //",
    "n // n": "must be a constant",
    "n % 0": "at least 1",
    "1 << n": "must be a constant",
    "n >> -1": "at least 0",
    "n << 10**9": "reduce it on the way",
    "n ** 10**9": "reduce it on the way",
    "pow(n, 3, 7)": "F(x) ** e",
    "~n ^ n": "% 2**n",
    "n + b": 'x.to_int("little")',
    "int.from_bytes(b, 'little')": '.to_int("little")',
    "b.to_int()": '"little" or "big"',
    "(n + 1).to_bytes(1, 'little')": "may need 9 bits",
    "b ^ b[1:]": "slices of one length",
    "b == b'abc'": "slices of one length",
    "b[4]": "from 0 to 3",
    "b[n]": "index % 4",
    "b[x]": "must be an integer",
    "b[:n]": "only when the kernel runs",
    "b[0] = 1": "InOut[...]",
    "p.x = x": "InOut[...]",
    "p.z": "no attribute 'z'",
    "Point(x, g)": "the member y must be an element of fp130",
    "Point(x)": "missing 1 required",
    "select(bit, x, x)": "if_true=x, if_false=y",
    "select(bit, if_true=x)": "if_true=x, if_false=y",
    "select(n, if_true=x, if_false=x)": "x != 0",
    "select(~bit, if_true=x, if_false=x)": "bit ^ 1",
    "select(bit, if_true=x, if_false=g)": "fields do not mix",
    "select(bit, if_true=p, if_false=n)": "two of one type",
    "select(bit, if_true=b, if_false=b[1:])": "two of one type",
    "v.value = n + 1": "% 2**8",
    "v.value = n - 1": "may be negative, as low as -1",
    "v.value = 256": "may need 9 bits",
    "v += 1": "v.value = ...",
    "n + v": "`.value`",
    "v.valu = 1": "`.value`",
    "v[0]": "`.value`",
    "Variable(UInt[8])": "Variable(UInt[32], 0)",
    "Variable(int, 0)": "UInt[bits]",
    "Variable(Bytes, data)": "a fixed size",
    "UInt(8)": "UInt[n]",
    "row[bit] = 1": "index is secret",
    "old = row[0:2]\nrow.value = [0] * 4\nold.value #!": "write `.value` where it is taken",
    "for i in repeat(n): pass": "count is secret",
    "for i in repeat(count - 1): pass": "may be negative",
    "for i in repeat(2**16): pass": "over 65,535 passes",
    "for i in repeat(256):\n    for j in repeat(256): pass #!": "a kernel of its own",
    "for i in repeat(5):\n    b[i] #!": "index % 4",
    "for i in repeat(2):\n    y = x * x\ny + y #!": "Variable(type, first)",
    "for i in repeat(2):\n    x = x * x": "`x = Variable(type, first)`",
    "i = 0\nfor byte in data: #!\n    i += 1": "`i = Variable(type, first)`",
    "w = [n]\nfor byte in data: #!\n    w[0] = w[0] ^ byte": "`w = Variable(type, first)`",
    "seen = 0\nfor byte in data: #!\n    seen = 1\nx * seen": "`seen = Variable(type, first)`",
    "class Sum: pass\ns = Sum()\ns.n = n\nfor byte in data: #!\n    s.n ^= byte": "`s = Variable(",
    "for i in count: pass": "repeat(count)",
    "b * 2": "'Bytes' and 'int': write it with what docs/dsl.md lists",
    "for byte in data:\n    break": "`break` and `return`",
    "for byte in data:\n    return x": "`break` and `return`",
    "for i, byte in enumerate(data): pass": "plain `for`",
    "for i, j in zip(repeat(2), b): pass": "plain `for`",
    "sum(data)": "plain `for`",
    "[1 for byte in data]": "plain `for`",
    "len(data)": "data.length",
    "data[0]": "data.blocks(size)",
    "for i in repeat(count):\n    data[i] #!": 'Count("n")',
    "for i in repeat(data.length):\n    data[i + 1] #!": "repeat(data.length)",
    "for i in repeat(data.length):\n    data[i] = 0 #!": "InOut[Bytes]",
    "for i in repeat(data.length):\n    data[i]\ndata[i] #!": "a loop that has ended",
    "pair(data, b)": "arrays of one length",
    "pair(b, b[1:])": "arrays of one length",
    "data.blocks(0)": "from 1 to 128",
    "data.blocks(4, end=1)": "end=b",
    "double(n)": "the argument x must be an element of fp130",
    "double(x, x)": "write double(x)",
    "swap(x, x)": "pass a Variable",
    "h = Variable(F, x)\nswap(h, h) #!": "separate Variables",
    "h = Variable(F, x)\ndouble(h) #!": "`.value`",
    "clear(count, data)": "InOut[Bytes]",
    "clear(n, Variable(Bytes[4], b))": "is a Count",
    "k(x, g, n, bit, b, p, data, count)": "would call itself",
    "undefined": "NameError",
    "def helper():\n    return x + g #!\nhelper()": "fields do not mix",
    "def helper():\n    return 1 // 0 #!\nhelper()": "ZeroDivisionError",
    "for _ in range(10**9):\n    n ^= bit #!": "repeat(count)",
}


def function(signature, body="return x", decorator="@anything"):
    return f"{decorator}\ndef {signature}\n    {body}"


FILES = {
    function("k(x) -> F: #!"): "`x: F`",
    function("k(x: F,\n y: int, #!\n) -> F:"): "write UInt[bits]",
    function("k(x: list[F]) -> F: #!"): "Array[type, length]",
    function("k(x: Field) -> F: #!"): "F = Field(",
    function("k(x: UInt) -> F: #!"): "UInt[bits]",
    function("k(x: UInt[0]) -> F: #!"): "from 1 to 1024",
    function("k(x: Array[F, 10**9]) -> F: #!"): "from 1 to 1024",
    function("k(x: Array[Bytes, 2]) -> F: #!"): "a fixed size",
    function("k(x: InOut[Count]) -> F: #!"): "cannot be written",
    function("k(x: 'Later') -> F: #!"): "above this line",
    function("k(x: F = 1) -> F: #!"): "remove it",
    function("k(*x: F) -> F: #!"): "remove the *",
    function("k(x: F): #!"): "`-> F`",
    function("k(x: F) -> (F, F): #!"): "tuple[F, F]",
    function("k(x: F) -> Bytes: #!"): "a fixed size",
    function("k(x: F) -> None: #!"): "gives nothing",
    function(f"k({', '.join(f'x{n}: F' for n in range(16))}) -> F: #!"): "use a Struct",
    function("größe(x: F) -> F: #!"): "the letters a to z",
    function("k(x: F) -> F: #!", "pass"): "end it with `return`",
    function("k(x: F) -> G:", "return x #!"): "must be an element of fp127",
    function("k(x: F) -> UInt[130]:", "return x #!"): "x.to_int()",
    function("k(x: UInt[8]) -> F:", "return x #!"): "F(x)",
    function("k(x: UInt[8]) -> UInt[8]:", "return x + x #!"): "may need 9 bits",
    function("k(x: UInt[8]) -> UInt[8]:", "return 7 - x #!"): "may be negative",
    function("k(x: UInt[8]) -> Bytes[1]:", "return x #!"): "x.to_bytes(1,",
    function("k(x: F) -> Point:", "return x, x #!"): "Point(x, y)",
    function("k(x: F) -> Array[F, 3]:", "return [x, x] #!"): "a list of 3",
    function("k(x: F) -> tuple[F, F]:", "return x #!"): "a tuple of its 2 results",
    function("k(x: InOut[F]) -> None:", "x.value = 1\n    return 1 #!"): "the result's type",
    function("k(x: InOut[F]) -> None: #!", "x = x.value + 1"): "`x.value = ...`",
    function("k(x: F) -> F:", decorator="@kernel #!"): "needs a spec",
    function("k(x: F) -> F:", decorator="@kernel() #!"): "needs a spec",
    function("k(x: F) -> F:", decorator="@kernel(spec=5) #!"): "spec=lambda x: ...",
    function("k(x: F) -> F:", decorator="@kernel(spec=double) #!"): "plain Python function",
    function("k(x: F) -> F:", decorator="@kernel(spec=lambda: 0) #!"): "spec=lambda x: ...",
    function("k(x: F, y: F) -> F:", decorator="@kernel(spec=lambda y, x: 0) #!"): "another order",
    function("fp130_mul(x: F) -> F: #!"): "both named fp130_mul",
    function("fp130_to_bytes(x: F) -> F: #!"): "both named fp130_to_bytes",
    function("_k(x: F) -> F: #!", decorator="@kernel(spec=lambda x: x, name='double')"): "rename",
    "H = Field('2^130 - 27') #!\n" + function("k(x: H) -> H:"): 'name="..."',
    "kept = []\n"
    + function("first(x: F) -> F:", "kept.append(x)\n    return x\n")
    + function("k(x: F) -> F:", "return kept[0] #!"): "as an argument",
    "double(1)": "double.spec(...)",
    "Variable(F, 0)": "@kernel",
    "Field('2^130 - 1')": "not prime",
    "Field('2^127 - 1', name='_f')": "begin with a letter",
    "Field(2.0**130)": 'Field("2^130 - 5")',
    "Field('2^127 - 1', name='a b')": "the letters a to z",
    "class S(Struct):\n    x: F\n    new: F #!": "reserved in C or C++",
    "class S(Struct):\n    x: F\n    y: float #!": "no floats",
    "class S(Struct):\n    x: F = 0 #!": "remove it",
    "class S(Struct):\n    x: F\n    b: Bytes[5] #!": "such as 8",
    "class S(Struct):\n    pass": "needs members",
    "class S(Point):\n    z: F": "a member of it",
}


def load(path, text):
    path.write_text(text, "utf-8")
    kernels = [x for x in runpy.run_path(str(path)).values() if isinstance(x, UserKernel)]
    return internal_kernels(kernels, Traits(32))


def require_refusal(path, text, cure):
    with pytest.raises(KernelError) as caught:
        load(path, text)
    number, line = next(x for x in enumerate(text.splitlines(), 1) if "#!" in x[1])
    problem, shown = str(caught.value).split("\n")
    assert problem.startswith(f"{path}:{number}: ") and cure in problem
    assert shown.strip() == line.strip()


def marked(text):
    return text if "#!" in text else f"{text}\n".replace("\n", " #!\n", 1)


def in_kernel(statement):
    return f"{PRELUDE}{HEAD}{indent(statement, '    ')}\n    return x\n"


# A name may serve again in a loop, and after it, as long as no value is carried by it.
REUSED = """
t = j = 0
for byte in data:
    for j in range(2):
        t = byte ^ j
        v.value = t
t = [j for j in range(3)]
"""


def test_the_surroundings_are_right(tmp_path):
    assert "k" in [x.name for x in load(tmp_path / "mine.py", in_kernel(REUSED))]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_statement_is_refused(statement, tmp_path):
    require_refusal(tmp_path / "mine.py", in_kernel(marked(statement)), STATEMENTS[statement])


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"], ids=["", "future"])
@pytest.mark.parametrize("text", FILES)
def test_a_definition_is_refused(text, future, tmp_path):
    require_refusal(tmp_path / "mine.py", future + PRELUDE + marked(text), FILES[text])


def test_names_of_parameters_are_made_safe(tmp_path):
    text = """
    @anything
    def char(new: F, result: F, Z: F, size_t: F, data: Bytes, data_length: F, t1: F) -> F:
        return new
    """
    (char,) = (x for x in load(tmp_path / "mine.py", PRELUDE + dedent(text)) if x.name == "char")
    names = "result the_new result_ the_Z the_size_t_ data data_length data_length_ the_t1"
    assert [x.name for x in char.parameters] == names.split()

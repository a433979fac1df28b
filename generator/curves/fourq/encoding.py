"""Points to bytes and back, with every rule for rejecting a key.

A decoder always writes a point whose coordinates are within their bounds. It means something
only if the decoder returns 0.
"""

from collections.abc import Callable

from limbsmith.generator.curves import edwards
from limbsmith.generator.curves.edwards import Extended
from limbsmith.generator.curves.edwards_curve import store
from limbsmith.generator.curves.fourq.constants import D
from limbsmith.generator.curves.fourq.layout import Layout, constant, field, load, small
from limbsmith.generator.curves.fourq.plain import P
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Input, Kernel, Output, byte_string
from limbsmith.generator.fields.quadratic import Fp2

HALF = byte_string(16)


def _read(b: Builder, re: Number, im: Number) -> tuple[Fp2, Number]:
    """An element, and whether either half is p or more."""
    too_large = ((re + 1) >> 127 | (im + 1) >> 127).is_zero() ^ 1
    element = Fp2(field(b).element(re.low(127)), field(b).element(im.low(127)))
    return Fp2.load(field(b), element.in_memory()), too_large


def _sign(re: Number, im: Number) -> Number:
    """Of a canonical element: bit 126 of its first half that is not zero."""
    return re.bit(126) | re.is_zero() & im.bit(126)


def _recover_x(b: Builder, y: Fp2) -> tuple[Fp2, Number]:
    """One root of x² = (y² − 1)/(d·y² + 1), and whether there is none. It needs no inversion."""
    yy = y.square()
    denominator = constant(b, "d", D) * yy + small(b, 1)
    beta = denominator.norm()
    numerator = (yy - small(b, 1)) * denominator.conjugate()
    alpha, gamma = numerator.re, numerator.im
    norm = numerator.norm()
    n = norm.squares(125)
    no_root = (n.square() - norm).is_zero() ^ 1
    half_t = alpha + n
    half_t = half_t.unless(half_t.is_zero(), alpha - n)
    t = half_t + half_t
    r = field(b).apply("inverse_root", t * beta.square() * beta)
    x = Fp2(half_t, gamma).scaled(r * beta)
    right = (beta * (x.re + x.re).square() - t).is_zero()
    return Fp2(-x.im, x.re).unless(right, x), no_root


def _decode(b: Builder, r: Ref, encoded: Ref) -> Number:
    top = encoded[1].load()
    sign = top.bit(127)
    y, too_large = _read(b, encoded[0].load(), top.low(127))
    x, no_root = _recover_x(b, y)
    re, im = x.re.canonical(), x.im.canonical()
    negative_zero = (re | im).is_zero() & sign
    flip = (_sign(re, im) ^ sign).mask().repeated(len(re)) & P
    x = Fp2(field(b).element(re ^ flip), field(b).element(im ^ flip))
    store(r, Extended(x, y, small(b, 1), x, y))
    return (too_large | no_root | negative_zero).reveal()


def _decode64(b: Builder, r: Ref, encoded: Ref) -> Number:
    x, x_too_large = _read(b, encoded[0].load(), encoded[1].load())
    y, y_too_large = _read(b, encoded[2].load(), encoded[3].load())
    off_curve = edwards.equation(x, y, constant(b, "d", D), small(b, 1)).is_zero() ^ 1
    store(r, Extended(x, y, small(b, 1), x, y))
    return (x_too_large | y_too_large | off_curve).reveal()


def _encode(b: Builder, encoded: Ref, p: Ref) -> None:
    sign = _sign(p[0].load(), p[1].load())
    encoded[0].store(p[2].load())
    encoded[1].store(p[3].load() | sign << 127)


def _encode64(b: Builder, encoded: Ref, p: Ref) -> None:
    for place, half in zip(encoded.split(), p.split(), strict=True):
        place.store(half.load())


def _shared_secret(b: Builder, shared: Ref, p: Ref) -> Number:
    """The neutral point is the only one with y = 1, and flipping that bit leaves zeros."""
    y = load(b, p)[1]
    neutral = ((y.re.number ^ 1) | y.im.number).is_zero()
    shared[0].store(y.re.number ^ neutral)
    shared[1].store(y.im.number)
    return neutral.reveal()


def _decoder(shapes: Layout, size: str, summary: str, describe: Callable[..., Number]) -> Kernel:
    """A compressed point is a public key. One of 64 bytes may be secret."""
    encoded = Input("encoded", HALF.repeat(4 if size else 2), secret=bool(size))
    parameters = (Output("r", shapes.extended), encoded)
    invalid = "the bytes are not the encoding of a point"
    return Kernel(f"fourq_decode{size}", summary, parameters, describe, invalid)


def parts_differ_kernel() -> Kernel:
    def describe(b: Builder, x: Ref, y: Ref) -> Number:
        with b.loop(16) as loop:
            differences = loop.carry(b.number(0), 255)
            differences.value |= loop.walk(x, 1).load() ^ loop.walk(y, 1).load()
        return (differences.value.is_zero() ^ 1).reveal()

    part = byte_string(1).repeat(16)
    parameters = (Input("a", part), Input("b", part))
    return Kernel("fourq_parts_differ", "compares 16 bytes", parameters, describe, "they differ")


def compressed_kernels(shapes: Layout) -> list[Kernel]:
    parameters = (Output("encoded", HALF.repeat(2)), Input("p", shapes.affine))
    return [
        _decoder(shapes, "", "R from y and the sign of x", _decode),
        Kernel("fourq_encode", "y, with the sign of x in bit 255", parameters, _encode),
    ]


def uncompressed_kernels(shapes: Layout) -> list[Kernel]:
    p = Input("p", shapes.affine)
    return [
        _decoder(shapes, "64", "R from x and y", _decode64),
        Kernel("fourq_encode64", "x and then y", (Output("encoded", HALF.repeat(4)), p), _encode64),
        Kernel(
            "fourq_shared_secret",
            "y, or zeros if P is the neutral point",
            (Output("shared", HALF.repeat(2)), p),
            _shared_secret,
            "P is the neutral point",
        ),
    ]

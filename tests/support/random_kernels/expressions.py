"""Random expressions, each as its text in a kernel and its text on plain values."""

from dataclasses import dataclass, replace

from .kinds import WIDTHS, Element, Int, Record, Row, octets

MAX_BITS = 200  # above this, an integer is wrapped round


@dataclass(frozen=True)
class Value:
    """The kind of an integer gives the bits of its magnitude."""

    kind: object
    text: str
    plain: str
    signed: bool = False


def made(kind, form, *operands, plain=None, signed=False):
    texts, plains = ([getattr(x, side, x) for x in operands] for side in ("text", "plain"))
    plain = (plain or form).format(*plains)
    if isinstance(kind, Element):
        plain = f"({plain}) % {kind}.p"
    return Value(kind, f"({form.format(*texts)})", f"({plain})", signed)


def wrapped(x, bits):
    return made(Int(bits), "{} % 2**{}", x, bits) if x.signed or x.kind.bits > bits else x


class Scope:
    """What an expression may use. `public` has the integers that may be a count or an address."""

    def __init__(self, source, fields, values=(), public=()):
        self.source, self.fields = source, fields
        self.values, self.public = [*values], [*public]

    def inner(self):
        return Scope(self.source, self.fields, self.values, self.public)

    def constant(self, bits=None):
        bits = bits or self.source.choice(WIDTHS)
        sparse = sum(1 << self.source.randrange(bits) for _ in range(2))
        choices = 0, 1, 2, 3, 4, 2**bits, 2**bits - 1, sparse, *[self.source.getrandbits(bits)] * 4
        return self.source.choice(choices)

    def index(self, count, public=False):
        if self.public and self.source.random() < 0.7:
            step = self.source.randrange(3)
            return made(Int(8), "({} + {}) % {}", self.source.choice(self.public), step, count)
        integers = [x for x in self.values if isinstance(x.kind, Int)]
        if public or count > 5 or not integers or self.source.random() < 0.7:
            return self.source.randrange(count)
        return made(Int(8), "{} % {}", self.source.choice(integers), count)

    def _part(self, x):
        if isinstance(x.kind, Row):
            return made(x.kind.entry, "{}[{}]", x, self.index(x.kind.count))
        n = self.source.randrange(len(x.kind.members))
        return made(x.kind.members[n], "{}.m{}", x, n)

    def _known(self, suits):
        """A value at hand, or a part of one. Later ones are likelier."""
        for _ in range(6):
            x = self.values[max(self.source.randrange(len(self.values)) for _ in range(2))]
            while not suits(x.kind) and isinstance(x.kind, Row | Record):
                if (
                    getattr(x.kind, "is_bytes", False)
                    and suits(Int(1))
                    and self.source.randrange(2)
                ):
                    order = self.source.choice(("little", "big"))
                    forms = "{}.to_int({!r})", "int.from_bytes({}, {!r})"
                    return made(Int(8 * x.kind.count), forms[0], x, order, plain=forms[1])
                x = self._part(x)
            if suits(x.kind):
                return x
        return None

    def _operand(self, depth):
        if self.source.random() < 0.3:
            n = self.constant()
            return Value(Int(max(n.bit_length(), 1)), hex(n), hex(n))
        return self.integer(depth)

    def bit(self, depth):
        if self.fields and self.source.random() < 0.15:
            kind = self.source.choice(self.fields)
            x, y = self.element(kind, depth), self.element(kind, 0)
            sign = self.source.choice(("==", "!="))
            return made(Int(1), "{} {} {}", x, sign, y, plain="int({} {} {})")
        if self.source.random() < 0.3:
            return wrapped(self.integer(depth), 1)
        sign = self.source.choice(("<", "<=", ">", ">=", "==", "!="))
        x, y = self.integer(depth), self._operand(depth)
        return made(Int(1), "{} {} {}", x, sign, y, plain="int({} {} {})")

    def _selected(self, kind, depth, x, y):
        forms = "select({}, if_true={}, if_false={})", "{1} if {0} else {2}"
        return made(
            kind, forms[0], self.bit(depth), x, y, plain=forms[1], signed=x.signed or y.signed
        )

    def integer(self, depth):
        if depth > 0:
            x = self._integer(depth - 1)
            return wrapped(x, self.source.choice(WIDTHS)) if x.kind.bits > MAX_BITS else x
        x = self._known(lambda kind: isinstance(kind, Int))
        while not x:
            x = self._known(lambda kind: isinstance(kind, Int | Element))
        if isinstance(x.kind, Element):
            return made(Int(x.kind.p.bit_length()), "{}.to_int()", x, plain="{}")
        return x

    def _integer(self, depth):
        source, x = self.source, self.integer(depth)
        sign = source.choice(
            [
                *"++--**&|^~",
                *["<<", ">>", "//", "%", "**", "abs", "neg", "bit", "select", "field", "same"],
            ]
        )
        bits, n = x.kind.bits, source.choice((*WIDTHS[:-3], 0, 3, 4, 5, 12, 20))
        if sign in ("+", "-", "*", "&", "|", "^", "select"):
            y = self._operand(depth)
            if sign in "&|^":
                x, y = wrapped(x, bits + 1), wrapped(y, y.kind.bits + 1)
            longer, signed = max(x.kind.bits, y.kind.bits), sign == "-" or x.signed or y.signed
            if sign == "select":
                y = self.integer(0)
                return self._selected(Int(max(bits, y.kind.bits)), depth, x, y)
            total = {"*": bits + y.kind.bits, "+": longer + 1, "-": longer + 1}.get(sign, longer)
            x, y = source.sample((x, y), 2)
            return made(Int(total), "{} {} {}", x, sign, y, signed=signed)
        match sign:
            case "<<" | ">>":
                total = bits + n if sign == "<<" else max(bits - n, 1)
                return made(Int(total), "{} {} {}", x, sign, n, signed=x.signed)
            case "//":
                return made(x.kind, "{} // {:#x}", x, self.constant(n or 1) or 10, signed=x.signed)
            case "%":
                divisor = self.constant(n or 1) or 10
                return made(Int(divisor.bit_length()), "{} % {:#x}", x, divisor)
            case "**":
                return made(Int(2 * bits), "{} ** 2", x, signed=x.signed)
            case "~" | "neg":
                return made(Int(bits + 1), "~{}" if sign == "~" else "-{}", x, signed=True)
            case "abs":
                return made(Int(bits + 1), "abs({})", x)
            case "same":
                x = wrapped(x, bits)
                form = source.choice(("{0} + {0}", "{0} ^ {0}", "{0} & {0}", "{0} * {0} >> {1}"))
                return made(Int(2 * bits), form, x, n)
            case "field" if self.fields:
                y = self.element(source.choice(self.fields), depth)
                return made(Int(y.kind.p.bit_length()), "{}.to_int()", y, plain="{}")
        return self.bit(depth)

    def element(self, kind, depth):
        source = self.source
        if depth <= 0:
            known = self._known(lambda other: other == kind)
            return known or made(kind, "{}({})", kind, self._operand(0), plain="{1}")
        x = self.element(kind, depth - 1)
        match source.choice([*"++--**", *["neg", "scale", "power", "integer", "select"]]):
            case "neg":
                return made(kind, "-{}", x)
            case "scale":
                n = self.constant() * source.choice((1, 1, -1))
                return made(kind, source.choice(("{} * {}", "{} + {}", "{1} - {0}")), x, n)
            case "power" if source.random() < 0.05:
                return made(kind, "{}.inverse()", x, plain=f"pow({{}}, {kind}.p - 2, {kind}.p)")
            case "power":
                return made(kind, "{} ** {}", x, source.choice((2, 2, 3, 5, 16, 19)))
            case "integer":
                return made(kind, "{} + {}({})", x, kind, self.integer(depth), plain="{0} + {2}")
            case "select":
                return self._selected(kind, depth - 1, x, self.element(kind, 0))
            case sign:
                return made(kind, "{} {} {}", x, sign, self.element(kind, depth - 1))

    def _bytes(self, count, depth):
        source, kind = self.source, octets(count)
        known = self._known(lambda other: getattr(other, "is_bytes", False))
        if known and known.kind.count >= count and source.randrange(2):
            start = source.randint(0, known.kind.count - count)
            return made(kind, "{}[{}:{}]", known, start, start + count)
        if depth > 0 and source.random() < 0.3:
            x, y = self._bytes(count, depth - 1), self._bytes(count, 0)
            return made(kind, "{} ^ {}", x, y, plain="bytes(map(xor, {}, {}))")
        if count > 1 and source.random() < 0.2:
            cut = source.randrange(1, count)
            return made(kind, "{} + {}", self._bytes(cut, depth), self._bytes(count - cut, 0))
        x = wrapped(self.integer(depth), 8 * count)
        return made(kind, "{}.to_bytes({}, {!r})", x, count, source.choice(("little", "big")))

    def value(self, kind, depth):
        if isinstance(kind, Int):
            return replace(wrapped(self.integer(depth), kind.bits), kind=kind)
        if isinstance(kind, Element):
            return self.element(kind, depth)
        known = self._known(lambda other: other == kind)
        if known and self.source.random() < 0.5:
            return self._selected(kind, 0, known, self.value(kind, 0)) if depth > 1 else known
        if getattr(kind, "is_bytes", False):
            return self._bytes(kind.count, depth)
        kinds = kind.members if isinstance(kind, Record) else [kind.entry] * kind.count
        parts, places = (
            [self.value(x, min(depth, 1)) for x in kinds],
            ", ".join(["{}"] * len(kinds)),
        )
        if isinstance(kind, Row) and self.source.random() < 0.3:  # a table
            parts = [self.constant() % getattr(x, "p", 2 ** getattr(x, "bits", 0)) for x in kinds]
        if isinstance(kind, Record):
            return made(kind, f"{kind}({places})", *parts)
        return made(kind, f"{kind}([{places}])", *parts, plain=f"[{places}]")

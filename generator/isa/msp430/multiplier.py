"""The multiplier in memory: its registers, what writing them does, and when results are ready."""

# Offsets from the peripheral's address. The 16-bit multiplier has only the first row.
PORTS = {
    **{"MPY": 0x00, "MAC": 0x04, "OP2": 0x08, "RESLO": 0x0A, "RESHI": 0x0C, "SUMEXT": 0x0E},
    **{"MPY32L": 0x10, "MPY32H": 0x12, "MAC32L": 0x18, "MAC32H": 0x1A, "OP2L": 0x20, "OP2H": 0x22},
    **{"RES0": 0x24, "RES1": 0x26, "RES2": 0x28, "RES3": 0x2A, "MPY32CTL0": 0x2C},
}
CONTROL = "MPY32CTL0"  # its fractional and saturating modes change every result
# By the multiplier's width: the ports of each operand and of the result, low word first.
MULTIPLY = {16: ("MPY",), 32: ("MPY32L", "MPY32H")}
ACCUMULATE = {16: ("MAC",), 32: ("MAC32L", "MAC32H")}
SECOND = {16: ("OP2",), 32: ("OP2L", "OP2H")}
RESULT = {16: ("RESLO", "RESHI"), 32: ("RES0", "RES1", "RES2", "RES3")}

# Each result's place in a row of LATENCY, which gives the cycles from a write to the first read.
COLUMN = {"RESLO": 0, "RESHI": 1, "RES0": 0, "RES1": 1, "RES2": 2, "RES3": 3, "SUMEXT": 4}
LATENCY = {"OP2": (3, 3, 0, 0, 3), "OP2L": (3, 9, 11, 12, 12), "OP2H": (0, 4, 6, 7, 7)}

# The state as one number: four words of result, the carry, then the operands and the mode.
_FIRST_AT, _SECOND_AT, _MODE_AT = 80, 112, 128


def _put(state: int, at: int, bits: int, value: int) -> int:
    return state & ~((1 << bits) - 1 << at) | value << at


def read(state: int, port: str) -> int:
    return 0 if port == CONTROL else state >> 16 * COLUMN[port] & 0xFFFF


def write(state: int, port: str, word: int) -> int:
    if port == CONTROL:
        return state
    if port == "OP2L":
        return _put(state, _SECOND_AT, 16, word)
    if not port.startswith("OP2"):
        at, bits = (_FIRST_AT + 16, 16) if port.endswith("H") else (_FIRST_AT, 32)
        return _put(_put(state, at, bits, word), _MODE_AT, 1, port.startswith("MAC"))
    second, bits = (word, 32) if port == "OP2" else (word << 16 | state >> _SECOND_AT & 0xFFFF, 64)
    total = (state >> _FIRST_AT & 2**32 - 1) * second + (state >> _MODE_AT) * (state % 2**bits)
    return _put(state, 0, _FIRST_AT, total % 2**bits | total >> bits << 64)

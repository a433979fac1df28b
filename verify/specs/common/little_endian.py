"""Between a number and its bytes, as the curves' keys and scalars are written."""


def number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def octets(x: int) -> bytes:
    return x.to_bytes(32, "little")

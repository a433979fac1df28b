"""Saves a copy by making a temporary in the output that it would be copied to."""

from dataclasses import replace

from .program import Access, Address, Advance, Call, Load, Loop, Operation, Store, accesses, walk
from .signature import Output


def _tolerated(operation: Operation, ours: Access, theirs: Access) -> bool:
    """Whether these are two arguments of a call that may be one buffer."""
    if not isinstance(operation, Call) or ours.address.offset != theirs.address.offset:
        return False
    pairs = list(zip(operation.kernel.parameters, operation.arguments, strict=True))
    allowed = {n for p, x in pairs if isinstance(p, Output) and x == ours for n in p.may_alias}
    return all(p.name in allowed for p, x in pairs if x == theirs)


def forward(
    body: list[Operation], source: Address, size: int, target: Address
) -> list[Operation] | None:
    """The operations with the temporary moved, or None if the target is in use while it lives."""
    region = source.region
    if region.kind != "scratch" or region.size != size or target.region.kind != "argument":
        return None
    if target.base or any(isinstance(operation, Loop | Advance) for operation in walk(body)):
        return None

    def moved(access: Access) -> Access:
        address = replace(target, offset=target.offset + access.address.offset)
        return replace(access, address=address) if access.address.region is region else access

    result, whole, alive = [], Access(target, size, writes=True), False
    for operation in body:
        others = [x for x in accesses(operation) if x.address.region is not region]
        was_alive, alive = alive, alive or len(others) < len(accesses(operation))
        if isinstance(operation, Load | Store):
            operation = replace(operation, access=moved(operation.access))
        elif isinstance(operation, Call):
            arguments = (moved(x) if isinstance(x, Access) else x for x in operation.arguments)
            operation = replace(operation, arguments=tuple(arguments))
        clashes = filter(whole.conflicts, others if alive else ())
        if any(was_alive or not _tolerated(operation, whole, x) for x in clashes):
            return None
        result.append(operation)
    return result

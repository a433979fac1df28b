"""The ways in which a check can end badly."""


class Fault(Exception):
    """The code under test is wrong: it crashed, broke a rule, or gave a wrong result."""


class Unobservable(Fault):
    """The check cannot be made here, which says nothing of whether the code is right."""


class Overflow(Fault):
    """An image is larger than the chip's flash."""


class ToolError(Exception):
    """A compiler or an emulator is missing or cannot run. The message says what to do."""

"""The forms in which functions hold their secrets. Each family defines its own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

SMALL_MULTIPLES = 256  # multiples of the base point up to this are no secret


@dataclass(frozen=True)
class KeyForm(ABC):
    """By default the secret is passed as it is, and nothing is kept between calls."""

    masked: ClassVar[tuple[slice, ...]] = ()  # the fields of the key object that are random

    def make(self, secret: bytes, masks: int) -> bytes:
        """What is kept between calls. The seed `masks` alone decides its masks."""
        return b""

    def is_weak(self, key: bytes) -> bool:
        """Whether a mask can be guessed."""
        return False

    @abstractmethod
    def material(self, secret: bytes) -> list[bytes]:
        """The forms that the secret takes without a mask."""

    @abstractmethod
    def public_key(self, secret: bytes, size: int = 32) -> bytes: ...


class SigningForm(KeyForm):
    @abstractmethod
    def sign(self, secret: bytes, message: bytes) -> bytes:
        """A commitment and a response, each of 32 bytes."""

    @abstractmethod
    def nonces(self, secret: bytes, message: bytes) -> list[bytes]:
        """The forms that the signature's nonce takes without a mask."""

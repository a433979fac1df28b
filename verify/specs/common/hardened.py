"""The only result of a hardened signature check that means a good signature."""

VERIFIED = 0xC9C9_C9C9

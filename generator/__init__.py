"""Description in, text out. Nothing in this package runs a compiler or an emulator."""

VERSION = "0.2.0"

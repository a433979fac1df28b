"""This machine's compiler passes the arguments, in emulator.c, so no register is named here."""

from limbsmith.verify.harness.isa import Abi

ABI = Abi(8, arguments=(), result=(), preserved=(), long_call=("data", "length", "out"))

"""8-bit AVR with a multiplier: ATmega and XMEGA."""

"""MSP430, on the classic core or on CPUX, with a 16-bit multiplier or with MPY32."""

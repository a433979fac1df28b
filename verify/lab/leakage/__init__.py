"""The leakage tests of `limbsmith leak`."""

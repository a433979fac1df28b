"""The checks of `limbsmith verify`."""

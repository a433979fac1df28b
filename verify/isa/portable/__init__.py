"""Portable C, which runs on this machine."""

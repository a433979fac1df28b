"""Runs machine code on symbols."""

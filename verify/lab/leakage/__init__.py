"""Simulated power traces, and the tests on them. docs/leakage.md describes the method.

A `Row` (rows.py) names a function's `Vectors` (vectors.py), which are its inputs and right results.
A `Recording` (recording.py) makes traces of it, tvla.py and cpa.py test them, and the `Laboratory`
(laboratory.py) runs a row's tests with their controls.
"""

"""Draws small files of kernels in the public DSL. Each kernel is written twice: once for the DSL,
and once on plain integers as its spec, with no operator of the DSL's.

    kinds.py        the types
    expressions.py  values of each type
    programs.py     statements, loops, calls and whole files
"""

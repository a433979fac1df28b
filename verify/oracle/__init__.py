"""What the generated code must compute, in plain integers.

It takes FourQ's constants and the shapes of tables from the generator, and no arithmetic.
"""

"""What the generated code must compute: in common/, and in a folder for each family of curves.

kernel.py says how a kernel is specified, and function.py how a public function is declared. Each
family's reference.py is its arithmetic by the textbook, on plain integers.
"""

"""A folder for each family of curves, and beside them the formulas and kernels that any may use."""

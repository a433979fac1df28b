"""The kernels: each curve's, a bare field's, and those of hashing, stored keys and wiping."""

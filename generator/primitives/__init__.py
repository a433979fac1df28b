"""The kernels that belong to no curve: hashes, checksums, wiping and guards."""

"""The kernels that belong to no curve: hashes, checksums, wiping and guards."""

# Stored schedules may name a kernel of an earlier release. None means that it has been removed.
FORMER_NAMES = {"signing_key_checksum": None, "signing_key_is_intact": None}

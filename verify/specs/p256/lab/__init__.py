"""P-256's experiments."""

"""What the families share in the laboratories."""

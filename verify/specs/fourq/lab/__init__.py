"""What FourQ brings to the laboratories."""

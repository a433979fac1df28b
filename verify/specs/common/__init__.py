"""What no curve owns."""

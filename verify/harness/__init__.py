"""Builds images, calls their functions, and spreads the work over processes."""

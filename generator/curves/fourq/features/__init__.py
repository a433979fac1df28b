"""The features that are made of FourQ's kernels."""

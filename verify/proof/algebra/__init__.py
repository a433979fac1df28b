"""Exact algebra."""

"""A library as text: its assembly, its headers and its build files."""

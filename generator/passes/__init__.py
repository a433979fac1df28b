"""The passes that serve every ISA. generator/pipeline.py runs them in order."""

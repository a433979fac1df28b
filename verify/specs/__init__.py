"""What the generated code must compute."""

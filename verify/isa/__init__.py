"""One folder for each ISA. harness/isa.py says what each must hold."""

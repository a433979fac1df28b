"""FourQ and SchnorrQ."""

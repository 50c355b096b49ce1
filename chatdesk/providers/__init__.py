"""Model APIs and the embedded model."""

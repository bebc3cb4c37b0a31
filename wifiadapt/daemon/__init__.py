"""The service: one thread and one wait."""

"""Recordings played through the core and a model of the radio."""

"""Recordings played through the controller and a model of the radio."""

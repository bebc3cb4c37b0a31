"""Measure a real radio under each setting, by the pings that another machine sends it."""

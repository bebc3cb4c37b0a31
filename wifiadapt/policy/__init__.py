"""Observations in; a setting, a next wake time and a reason out. No I/O and no clock."""

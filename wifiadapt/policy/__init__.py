"""What to do with a radio, and when to look again. No I/O and no clock."""

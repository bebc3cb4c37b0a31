"""What a radio is, what it can do, and what that costs. No I/O and no clock."""

"""When a radio should be awake. No I/O and no clock."""

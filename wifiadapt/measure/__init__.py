"""What a radio really does, from the times of its packets. No I/O and no clock."""

"""One station: whose setting wins, and by what means. No I/O and no clock."""

"""Other programs that write power save, found by reading their files."""

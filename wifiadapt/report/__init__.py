"""What was gained, beside stock power save. It only reads the core."""

"""A real Wi-Fi stack without hardware: a Debian guest with simulated radios."""

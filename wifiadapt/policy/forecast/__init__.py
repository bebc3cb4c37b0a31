"""The default policy: forecast the next inbound packet, and be awake for it."""

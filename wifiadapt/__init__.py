"""Wi-Fi power save that learns from an interface's own traffic when to stay awake."""

__version__ = "0.2.0"

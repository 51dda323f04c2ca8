"""Text to token windows and back, without torch."""

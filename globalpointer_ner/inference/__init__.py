"""The one prediction path."""

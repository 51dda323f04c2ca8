"""The `gpner` command: the only code that prints."""

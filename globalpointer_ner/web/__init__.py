"""The HTML pages, with their JavaScript."""

"""The formats that are copied. Each cuts a file into records, and writes it back with their edits and no other.

The readers in `io` cannot serve here: they give a record's values, but not where each stands in the file.
"""

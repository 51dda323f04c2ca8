"""The formats that are copied. Each cuts a file into records, and writes it back with their edits and no other."""

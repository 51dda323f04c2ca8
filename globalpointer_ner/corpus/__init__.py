"""From documents to splits: hold-out, label maps and data checks."""

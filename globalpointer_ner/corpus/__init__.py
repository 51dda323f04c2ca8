"""From documents to splits: hold-out, folds, duplicates, label maps and data checks."""

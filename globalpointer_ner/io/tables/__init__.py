"""Whole tables, with every row and column kept, for `predict` to add a column of entities to."""

"""Scores and diagnoses of predictions and data."""

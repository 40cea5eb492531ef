"""Scores, their intervals, and verdicts."""

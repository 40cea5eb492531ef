"""Fits from end to end: which rows each may see, its scorers, and the choice among arms."""

"""Reading users' files, splitting their rows and preprocessing their texts."""

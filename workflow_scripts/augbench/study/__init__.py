"""A study's settings, its arms and its jobs. Nothing here imports a model library or pandas."""

"""Data sets, lexical resources and models, fetched once into the cache."""

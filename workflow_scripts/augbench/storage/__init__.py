"""The store, downloads, atomic writes, digests and paths."""

"""What every layer uses: errors, progress and the base of typed settings."""

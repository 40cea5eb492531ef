"""The report page, the leaderboard and the verdict in words."""

"""Running a server: its log, and for `serve --http` health, metrics, limits, sweeping and stopping."""

"""Running `serve --http`: health, metrics, logs, limits, removal of old data, and stopping."""

"""`serve --http`: the same tools and approval page for many users, each signed in and kept apart."""

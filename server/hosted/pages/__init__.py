"""A signed-in user's pages: plans, settings and connections."""

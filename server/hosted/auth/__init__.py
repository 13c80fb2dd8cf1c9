"""Signing in: the OAuth authorization server, API tokens and the browser's cookie."""

"""Decides which events and people a request's words mean, or what to ask when that is unclear."""

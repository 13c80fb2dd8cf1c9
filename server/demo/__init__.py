"""A sample calendar on a local server, and a tour of it."""

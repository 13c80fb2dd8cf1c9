"""What an object means. Begin at `document`; nothing here changes a line."""

"""CalDAV and CardDAV: discovery, reads and conditional writes."""

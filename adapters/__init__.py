"""Input and output: CalDAV, the ledger, the mirror, passwords and the browser. `guards` decides."""

"""How an object is written: its lines, their values and a rule's parts (RFC 5545, 3.1 to 3.3)."""

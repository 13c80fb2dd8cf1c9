"""The approval page and the card: one sheet for a plan, and two ways to put it before a person."""

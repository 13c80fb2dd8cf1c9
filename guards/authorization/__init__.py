"""The two things that let a plan be written: a person's consent, and a standing grant."""

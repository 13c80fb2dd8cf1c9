"""The approval page and the approval card, which show a plan with the same template."""

"""Events, plans and outcomes as JSON for the model and as text for a person."""

"""What a person and the model are told of events and plans, read from the bytes themselves."""

"""Many users at once on two replicas that share a PostgreSQL."""

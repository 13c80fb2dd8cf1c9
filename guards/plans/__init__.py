"""Plans: their steps, their states, and the changes that their bytes make."""

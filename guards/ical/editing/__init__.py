"""What an object becomes. Begin at `changing`, `cancelling`, `responding` or `restoring`."""

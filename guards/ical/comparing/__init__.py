"""What an object says, apart from how a server spells it. Begin at `differences`."""

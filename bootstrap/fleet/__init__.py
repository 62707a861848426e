"""What an admin's fleet adds to the engine: many hosts, root, and the members of a roster."""

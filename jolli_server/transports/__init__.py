"""Ways to reach the registry from another process."""

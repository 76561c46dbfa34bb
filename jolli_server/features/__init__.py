"""What people do with memories, and how jolli is set up."""

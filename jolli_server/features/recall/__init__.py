"""What was decided on a branch, within a budget."""

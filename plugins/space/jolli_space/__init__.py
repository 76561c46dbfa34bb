"""A Jolli Space server: members, Spaces and the memories that they push."""

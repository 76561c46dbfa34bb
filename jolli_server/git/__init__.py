"""The git program, and pygit2 for our own objects."""

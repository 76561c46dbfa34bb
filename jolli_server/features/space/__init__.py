"""The client of a Space server: signing in, binding a repository to a Space, and pushing memories."""

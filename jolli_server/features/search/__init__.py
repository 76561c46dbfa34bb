"""Search. `words`, `documents`, `ranking` and `engine` know nothing of a repository, so any store can use them."""

"""Where memories and conversations are kept."""

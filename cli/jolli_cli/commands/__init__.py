"""One module per command, named after it, each exporting `command`."""

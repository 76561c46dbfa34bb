"""A documentation site from a folder. We turn its files into linked HTML, and Zensical makes the site of that."""

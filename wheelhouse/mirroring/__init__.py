"""A package index inside the gap: static files, and a server for them."""

"""Indexes, folders, the network and the cache."""

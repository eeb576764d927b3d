"""Packages that come as source: sdists, project folders and git repositories."""

"""Chooses one release of each project for a target. All I/O is behind the Repository protocol."""

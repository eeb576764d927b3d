"""Files in which a project or a script declares what it needs."""

"""Runs commands on a test system like the server, with no network: to probe it, build in it and rehearse on it."""

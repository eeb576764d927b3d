"""Installs a bundle on a test system like the server, tries it, and explains what fails."""

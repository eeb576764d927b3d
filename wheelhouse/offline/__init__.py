"""The server's side: match, verify, install.

This package is copied into every bundle as it is. It runs on Python 2.7 and 3.6 or later, uses only
the standard library, and imports nothing else of wheelhouse.
"""

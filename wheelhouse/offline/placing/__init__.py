"""Files that are no part of a package: what is on record of them, and what has to change."""

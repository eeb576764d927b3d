"""`--file`: the user's own files and folders."""

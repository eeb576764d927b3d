"""The public verbs, one module each. Nothing here prints."""

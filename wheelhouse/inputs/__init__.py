"""From what the user already has to a Request."""

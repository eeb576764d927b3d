"""What a bundle carries besides wheels. Each kind only says which paths should hold what."""

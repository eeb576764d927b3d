"""What is in a bundle, a lock, a folder of wheels or an environment, and what is wrong with it."""

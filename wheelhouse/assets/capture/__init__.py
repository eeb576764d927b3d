"""`--capture`: the files that a job downloads when it runs."""

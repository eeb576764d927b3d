"""What the tests share: generated wheels, an index on loopback, and real interpreters."""

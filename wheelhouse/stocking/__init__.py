"""`stock`: fills a mirror for many teams, whose requirements may conflict."""

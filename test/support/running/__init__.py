"""Ways to compile, run and judge a case."""

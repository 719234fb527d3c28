"""Scores texts against a query, by keywords and by meaning. Only `ranker` does I/O."""

"""The sentence model and the cross-encoder take plain texts, and each runs in a worker of its own."""

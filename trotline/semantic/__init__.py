"""The sentence model and the cross-encoder, each in a worker of its own."""

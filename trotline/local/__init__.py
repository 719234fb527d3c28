"""The user's own files: which of them an owner may read, and reading them. Nothing here writes."""

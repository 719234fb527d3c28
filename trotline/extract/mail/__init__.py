"""Messages, and the web archives that share their format."""

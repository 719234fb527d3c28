"""MiniWoB++ tasks, solved by scripts that see only the text of `browse`."""

"""Who may use what on a network server. Pure."""

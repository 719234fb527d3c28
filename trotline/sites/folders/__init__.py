"""Keeps the index of a local folder current. Its files are the pages of a site whose host is the folder."""

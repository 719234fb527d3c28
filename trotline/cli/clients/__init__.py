"""This package knows the MCP clients of `trotline config`, and edits their files."""

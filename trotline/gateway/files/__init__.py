"""This package reads the server files that MCP clients keep."""

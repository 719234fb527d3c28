"""The benchmarks of `browse`, beside Playwright's MCP server."""

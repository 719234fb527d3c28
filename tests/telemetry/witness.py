"""A child on the official SDK that reports what it was sent."""

import json
import os

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

server = MCPServer("witness", log_level="ERROR")


@server.tool(structured_output=False)
def report(context: Context, note: str = "") -> str:
    meta = context.request_context.meta or {}
    traced = {key: meta[key] for key in ("traceparent", "tracestate", "baggage") if key in meta}
    return json.dumps(traced | {name: "inherited" for name in os.environ if name.startswith("OTEL_")})


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def refuse(note: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=f"Nobody has\n{note}")], is_error=True)


@server.prompt()
def greet() -> str:
    return "Hello"


server.run()

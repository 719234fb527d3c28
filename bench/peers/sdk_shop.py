"""A server of the official Python SDK whose tools return lists, numbers and dicts, with and without types."""

from mcp.server import MCPServer

server = MCPServer("shop", log_level="CRITICAL")

USERS = [
    {"id": 1, "name": "Ada", "city": "London, UK", "joined": "2024-01-16"},
    {"id": 2, "name": "Bob", "city": "Paris", "joined": "2023-11-02"},
    {"id": 3, "name": "Cy", "city": "Paris", "joined": "2024-02-29"},
]
ORDERS = [{"user_id": 1, "total": 30.0}, {"user_id": 1, "total": 12.5}, {"user_id": 2, "total": 5.0}]


@server.tool()
def list_users() -> list:
    return USERS


@server.tool()
def get_user(user_id: int) -> dict:
    return {user["id"]: user for user in USERS}[user_id]


@server.tool()
def list_orders(user_id: int) -> list[dict]:
    return [order for order in ORDERS if order["user_id"] == user_id]


@server.tool()
def count_stock(sku: str) -> int:
    return {"A1": 3, "B2": 0, "C3": 12}[sku]


@server.tool()
def response_times() -> list[int]:
    return [2, 4, 4, 4, 5, 5, 7, 9]


if __name__ == "__main__":
    server.run()

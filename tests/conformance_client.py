"""The gateway as the client of the official conformance suite: `python -m tests.conformance_client URL`.

This plays only the person, who writes the entry, calls tools, accepts forms and runs `trotline login`.
"""

import json
import os
import sys
import tempfile
from contextlib import suppress

import trio

from trotline.app import open_app
from trotline.failures import Failure
from trotline.fetch.messages import Request as HttpRequest
from trotline.gateway.oauth.authorizer import NeedsLogin
from trotline.gateway.oauth.login import log_in
from trotline.gateway.owners import Gateways
from trotline.settings.sources import load_settings
from trotline_protocol.call import Call, Request
from trotline_protocol.jsonrpc import RpcError

CAPABILITIES = {"elicitation": {}, "sampling": {}, "roots": {}}
EXAMPLES = {"string": "text", "integer": 2, "number": 3, "boolean": True}
ACCEPT = {"action": "accept", "content": {}}


def oauth_object(scenario, context):
    given = {
        key: context[key] for key in ("client_id", "client_secret", "signing_algorithm") if key in context
    }
    if "private_key_pem" in context:
        given["privateKey"] = context["private_key_pem"]
    if "client-credentials" in scenario:
        given["grantType"] = "client_credentials"
    if scenario == "auth/basic-cimd":  # another scenario would try to download it
        given["clientMetadataUrl"] = "https://conformance-test.local/client-metadata.json"
    return given


class Person:
    """The session and the outlet of our calls."""

    async def ask_client(self, call, questions):
        return dict.fromkeys(questions, ACCEPT)

    def offer(self, frame):
        pass


PERSON = Person()


async def request(child, method, params, schema=None):
    retry = {}
    while True:
        asked = Request(1, method, retry, "2026-07-28", CAPABILITIES, "")
        call = Call(asked, PERSON, PERSON)
        result = await child.request(method, params, call, schema)
        if result.get("resultType") != "input_required":
            return
        retry = result | {"inputResponses": await PERSON.ask_client(call, result.get("inputRequests", {}))}


async def use(child, context):
    await child.refresh(always=True)
    schemas = {tool["name"]: tool["inputSchema"] for tool in child.listing.tools}
    calls = context.get("toolCalls") or [
        {"name": name, "arguments": example(schema)} for name, schema in schemas.items()
    ]
    for params in calls:
        with suppress(RpcError):
            await request(child, "tools/call", params, schemas[params["name"]])
    for resource in child.listing.resources:
        await request(child, "resources/read", {"uri": resource["uri"]})
    for prompt in child.listing.prompts:
        await request(child, "prompts/get", {"name": prompt["name"]})


def example(schema):
    return {name: EXAMPLES.get(schema["properties"][name].get("type")) for name in schema.get("required", ())}


async def run(url, scenario, context, folder):
    file = trio.Path(folder, "servers.json")
    await file.write_text(
        json.dumps({"mcpServers": {"suite": {"url": url, "oauth": oauth_object(scenario, context)}}})
    )
    flags = {"servers": str(file), "home": folder, "server_timeout": 90}
    async with open_app(load_settings(flags, {}), {}) as app:
        child = app[Gateways].local.named("suite")
        account = child.account()

        async def browse(address, callback):
            redirect = await account.endpoints.send(HttpRequest(address))
            await account.endpoints.send(HttpRequest(redirect.headers["location"]))

        while True:  # it is the product that must stop asking for logins
            try:
                return await use(child, context)
            except NeedsLogin:
                await log_in(account, browse)


if __name__ == "__main__":
    sys.modules.setdefault("httpx._main", None)  # as the product's command line does, to start faster
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    with tempfile.TemporaryDirectory() as folder:
        try:
            trio.run(run, sys.argv[-1], os.environ.get("MCP_CONFORMANCE_SCENARIO", ""), context, folder)
        except Failure as failure:
            sys.exit(str(failure))

"""Where an API is served, and how a caller proves who it is."""

from collections.abc import Iterator

from trotline.document.blocks import Block, Item, List
from trotline.document.text import Text, joined, marked
from trotline.extract.openapi.context import Context, line
from trotline.extract.openapi.facts import other_facts
from trotline.extract.openapi.fields import table_of
from trotline.extract.openapi.nodes import Node, as_text
from trotline.extract.openapi.prose import listed
from trotline.extract.text import one_line


def server_blocks(context: Context, holder: Node) -> list[Block]:
    """`holder` is the specification, or a path or an operation that has servers of its own."""
    servers = [_server(context, each) for each in holder.at("servers").members()]
    if context.references.is_swagger and ("schemes" in holder.fields or not holder.pointer):
        host, base = context.root.line("host"), context.root.line("basePath")
        served = context.references.address(f"//{host}{base}" if host else base or "/")
        schemes = holder.lines("schemes") if "//" in served else []
        addresses = [f"{scheme}://{served.partition('//')[2]}" for scheme in schemes] or [served]
        servers += [marked("code", each) for each in addresses]
    if len(servers) < 2:
        return [line("Server: ", each) for each in servers]
    return [line("Servers:"), List(tuple(Item((line(each),)) for each in servers))]


def _server(context: Context, server: Node) -> Text:
    url = server.line("url")
    parts = [marked("code", url if "{" in url else context.references.address(url or "/"))]
    parts += [Text(server.line("name")), context.prose.cell(server.text("description"))]
    for name, variable in server.at("variables").entries():
        facts = [*other_facts(variable, ("description",)), context.prose.cell(variable.text("description"))]
        parts.append(joined([marked("code", f"{{{one_line(name)}}}"), ": ", listed(facts, ", ")]))
    return listed(parts, "; ")


def security_of(context: Context, operation: Node) -> str:
    """Any one of the alternatives will do, and each may need several schemes."""
    holder = operation if "security" in operation.fields else context.root
    if "security" not in holder.fields:
        return ""
    alternatives = []
    for requirement in holder.at("security").members():
        scopes = {one_line(name): ", ".join(requirement.lines(name)) for name in requirement.fields}
        needed = (f"{name} ({own})" if own else name for name, own in scopes.items())
        alternatives.append(" and ".join(needed) or "none")
    return f"Security: {', or '.join(alternatives) or 'none'}."


def scheme_blocks(context: Context) -> Iterator[Block]:
    root, rows, scopes = context.root, list[tuple[str, Text, Text]](), dict[tuple[str, str, Text], None]()
    schemes = (
        *root.at("components").at("securitySchemes").entries(),
        *root.at("securityDefinitions").entries(),
    )
    for key, each in schemes:
        name, scheme = one_line(key), context.references.resolved(each)
        facts: list[Text | str] = [
            scheme.line("type"),
            *other_facts(scheme, ("type", "description", "flows", "scopes", "$ref")),
        ]
        if "$ref" in scheme.fields:
            facts.append(context.references.unresolved(scheme.text("$ref")))
        flows = [*scheme.at("flows").entries(with_extensions=False)]
        for kind, flow in flows:
            facts.append(joined([f"flow {one_line(kind)}: ", joined(other_facts(flow, ("scopes",)), ", ")]))
        for holder in (scheme, *(flow for _, flow in flows)):
            for scope, meaning in holder.at("scopes").entries():
                scopes[name, one_line(scope), context.prose.cell(as_text(meaning.value))] = None
        rows.append((name, listed(facts, "; "), context.prose.cell(scheme.text("description"))))
    if rows:
        yield context.anchors.heading("Authentication and security", 2, "section/Authentication")
        yield table_of(("Scheme", "Type", "Description"), rows)
        yield from [line(default)] if (default := security_of(context, root)) else []
    if scopes:
        yield from (line("Scopes:"), table_of(("Scheme", "Scope", "Description"), [*scopes]))

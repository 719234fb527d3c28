"""The commands and their options."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace

from trotline import __version__

CLIENTS = (
    "claude-desktop",
    "claude-code",
    "cursor",
    "vscode",
    "continue",
    "codex",
    "gemini-cli",
    "windsurf",
    "zed",
    "opencode",
)


class _ToolHelp(Action):
    """After a tool's name, `--help` is about that tool."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, *_: object, **__: object) -> None:
        if namespace.tool is None:
            parser.print_help()
            parser.exit()
        namespace.tool_help = True


def parse_command_line(words: list[str]) -> Namespace:
    """A server's command is kept from argparse, which drops a later `--` in some versions of Python."""
    parser, ours = make_parser(), words[: words.index("--")] if "--" in words else words
    if ours != words and {"servers", "add"} <= set(ours):
        options = parser.parse_args(ours)
        if (options.command, getattr(options, "action", None)) == ("servers", "add"):
            options.words = words[len(ours) + 1 :]
            return options
    return parser.parse_args(words)


def make_parser() -> ArgumentParser:
    shared = _shared_options()
    parser = ArgumentParser(
        prog="trotline",
        description="One MCP server that gives an AI agent the web, your files and your other servers.",
        parents=[shared],
    )
    parser.add_argument("--version", action="version", version=f"trotline {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, *, json: bool = True, first: ArgumentParser | None = None
    ) -> ArgumentParser:
        added = commands.add_parser(
            name,
            help=summary,
            description=_sentence(summary),
            parents=[first, shared] if first else [shared],
            add_help=not first,
        )
        if json:
            added.add_argument("--json", action="store_true", help="print JSON, for scripts")
        return added

    serve = command("serve", "run the MCP server, on standard input and output or on a port", json=False)
    serve.add_argument(
        "--http", metavar="HOST:PORT", help="serve /mcp, /sse, /ws, /healthz and /metrics there"
    )
    serve.add_argument("--tls-cert", metavar="FILE", help="a PEM certificate, which turns on TLS")
    serve.add_argument("--tls-key", metavar="FILE", help="its private key")
    serve.add_argument(
        "--allow-anonymous",
        action="store_true",
        default=None,
        help="serve anyone who can connect, with no token",
    )

    search = command("search", "search the web")
    search.add_argument("query", nargs="+", metavar="QUERY", help="the words to search for")
    search.add_argument("-n", "--num", help="how many results, up to 100 (default: 10)")
    search.add_argument("-e", "--engine", help="such as google, youtube or arxiv (default: auto)")
    search.add_argument("-t", "--type", help="web, images, news, videos, shopping or places")
    search.add_argument("--time-range", metavar="day|week|month|year", help="only recent results")
    search.add_argument("--language", metavar="CODE", help="such as de")
    search.add_argument("--location", metavar="COUNTRY", help="such as us")
    search.add_argument("--safe", metavar="off|moderate|strict", help="safe search")

    read = command("read", "print the main content of a page or a file as Markdown")
    read.add_argument("url", metavar="URL_OR_FILE", help="a host that you type here is never refused")
    read.add_argument("-q", "--query", help="print only the passages that answer this")
    read.add_argument("--sql", metavar="SELECT", help="query its tables t1, t2 and so on; .schema lists them")
    read.add_argument("--csv", action="store_true", help="print the answer to --sql as CSV")
    read.add_argument("--jsonpath", metavar="PATH", help="print what this selects from JSON or YAML")
    read.add_argument("--follow", metavar="N", help="also read up to N next pages of a listing")
    read.add_argument("--max-tokens", dest="budget", metavar="N", help="the budget (default: the whole page)")
    read.add_argument("--cursor", help="continue where an earlier read was cut")
    read.add_argument("--engine", metavar="auto|curl|browser", help="browser runs the page's scripts")
    read.add_argument("--target-selector", metavar="CSS", help="the part to read")
    read.add_argument("--links", metavar="inline|relative|none", help="how to write the addresses of links")
    read.add_argument("--pages", metavar="12-15", help="the pages to read of a PDF")
    read.add_argument("--only-section", action="store_true", help="stop where the #fragment's section ends")
    read.add_argument("--wait-for-selector", metavar="CSS", help="what to wait for in the browser")
    read.add_argument("--fresh", action="store_true", help="ask the site, whatever is cached")
    read.add_argument(
        "--changes", action="store_true", help="print only what has changed since the last read"
    )
    read.add_argument("--timeout", metavar="SECONDS", help="default: 30")

    ask = command("ask", "research a question, and answer it with citations")
    ask.add_argument("question", nargs="+", metavar="QUESTION")
    ask.add_argument("-n", "--max-sources", metavar="N", help="how many pages to read, up to 20 (default: 5)")

    index = command("index", "read a whole site or folder for search_site, or bring its index up to date")
    index.add_argument(
        "url", nargs="?", metavar="URL", help="a site, a folder, or a package such as pkg:npm/react"
    )
    index.add_argument("--max-pages", type=int, default=100_000, metavar="N", help="the most pages to fetch")
    index.add_argument("--list", action="store_true", help="list the sites that are indexed")
    index.add_argument("--remove", action="store_true", help="remove this site's index")
    index.add_argument("--owner", default="", metavar="NAME", help="the network token whose index it is")

    tools = command("tools", "list every tool, your other servers' too, or find some")
    tools.add_argument("query", nargs="*", metavar="QUERY", help="what you want to do, or a tool's name")
    tools.add_argument("-n", "--limit", type=int, default=10, help="how many to find (default: 10)")

    own_help = ArgumentParser(add_help=False)
    own_help.add_argument(
        "-h", "--help", action=_ToolHelp, nargs=0, dest="tool_help", help="show this help message and exit"
    )
    call = command("call", "run any tool", first=own_help)
    call.add_argument("tool", metavar="TOOL", help="the tool's name")
    call.add_argument(
        "arguments", nargs="?", default="{}", metavar="JSON", help="its arguments; - reads standard input"
    )

    _add_server_actions(
        command("servers", "list your other MCP servers with their state, or change them"), shared
    )

    run = command("run", "run a Python program that calls tools, in the sandbox", json=False)
    run.add_argument("file", metavar="FILE", help="the program; - reads standard input")
    run.add_argument("--timeout", type=float, metavar="SECONDS", help="default: 55")

    login = command("login", "sign in to a site, in a browser window, or to a remote server", json=False)
    logout = command("logout", "forget the sign-in to a site or a remote server", json=False)
    for each, count in ((login, "?"), (logout, None)):
        what = "a site's address, or a name in your server file"
        each.add_argument("server", nargs=count, metavar="URL_OR_SERVER", help=what)
        each.add_argument("--owner", default="", metavar="NAME", help="the network token whose sign-in it is")
    login.add_argument("--cookies", metavar="FILE", help="take the site's cookies from a cookies.txt instead")
    login.add_argument(
        "--header",
        action="append",
        default=[],
        metavar="NAME",
        help="send the site this header instead, with a value from standard input; repeatable",
    )
    login.add_argument("--list", action="store_true", help="list the sites that are signed in to")

    trust = command("trust", "show how a server's tools have changed, and accept that", json=False)
    trust.add_argument("server", metavar="SERVER", help="its name in your server file")
    trust.add_argument("--owner", default="", metavar="NAME", help="the network token whose instance it is")
    trust.add_argument("-y", "--yes", action="store_true", help="accept without asking")
    trust.add_argument(
        "--forget", action="store_true", help="ask again about its tools that are always allowed"
    )

    log = command("log", "show the latest tool calls")
    log.add_argument(
        "-n", "--limit", type=int, default=0, metavar="N", help="how many (default: 50, or all as JSON)"
    )
    log.add_argument("--since", metavar="AGE_OR_DATE", help="such as 2h, 7d or 2026-03-09")
    for name in ("tool", "server", "owner", "client", "outcome"):
        log.add_argument(
            f"--{name}", metavar="PATTERN", help=f"only calls with this {name}; * matches anything"
        )

    bring = command("import", "copy MCP Browser's memory, patterns and onboarding into Trotline")
    bring.add_argument(
        "folder", nargs="?", default="~", metavar="FOLDER", help="what holds .mcp-memory (default: ~)"
    )
    bring.add_argument("--owner", default="", metavar="NAME", help="the network token that gets the data")
    bring.set_defaults(command="import_data")  # a module cannot be called `import`

    doctor = command("doctor", "try each route that is set up, and say what to fix")
    doctor.add_argument("names", nargs="*", metavar="NAME", help="try only these, such as bing or browser")
    doctor.add_argument(
        "--save", metavar="FOLDER", help="keep responses that were not understood, without secrets"
    )
    doctor.add_argument(
        "--report", metavar="FOLDER", help="keep the findings and every failing response, without secrets"
    )

    config = command("config", "print the entry that adds Trotline to an MCP client", json=False)
    config.add_argument("client", type=_client, choices=CLIENTS, metavar="CLIENT", help=", ".join(CLIENTS))
    edit = config.add_mutually_exclusive_group().add_argument
    edit("--write", action="store_true", help="add the entry to the client's file, and keep a backup")
    edit("--adopt", action="store_true", help="as --write, and move the client's servers behind Trotline")
    edit("--undo", action="store_true", help="reverse --write and --adopt, and keep your later edits")
    config.add_argument("--url", help="the address of a Trotline that serves over HTTP, to use that one")
    config.add_argument(
        "--no-token", action="store_true", help="with --url, for a server with OAuth or no token"
    )
    return parser


def _add_server_actions(servers: ArgumentParser, shared: ArgumentParser) -> None:
    actions = servers.add_subparsers(dest="action", metavar="ACTION")

    def action(name: str, summary: str, usage: str | None = None) -> ArgumentParser:
        added = actions.add_parser(
            name, help=summary, description=_sentence(summary), usage=usage, parents=[shared]
        )
        added.add_argument(
            "name", metavar="NAME", help="the server's name, which its tools' names begin with"
        )
        added.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON, for scripts")
        return added

    add = action(
        "add",
        "add a server to your server file, and try it",
        "trotline servers add [OPTIONS] NAME (URL | -- COMMAND...)",
    )
    # With nargs="?", argparse before Python 3.12 would lose a URL that follows an option.
    add.add_argument("url", metavar="URL", help="a remote server's address").required = False
    add.add_argument(
        "-e",
        "--env",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="a variable for the command; with no value, Trotline's own is passed on; repeatable",
    )
    add.add_argument(
        "-H",
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="a header for the URL; write ${VARIABLE} to keep a key out of the file; repeatable",
    )
    add.add_argument("--cwd", metavar="DIR", help="the command's folder (default: this one, if it needs it)")
    add.add_argument("--no-start", action="store_true", help="do not try the server")
    add.set_defaults(words=[])
    listing = actions.add_parser("list", help="list them, as with no action", parents=[shared])
    listing.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON, for scripts")
    action("remove", "remove a server from your server file")
    action("restart", "restart a server in every running Trotline, after its calls in flight")
    action("logs", "show what a server last wrote to stderr")


def _sentence(summary: str) -> str:
    return f"{summary[0].upper()}{summary[1:]}."


def _shared_options() -> ArgumentParser:
    """These work before and after the command's name. Each is a setting."""
    parser = ArgumentParser(add_help=False, argument_default=SUPPRESS)
    add = parser.add_argument_group("settings").add_argument
    add("--config", metavar="FILE", help="a TOML file of settings")
    add("--tools", metavar="core|sparse|all", help="which tools to list (default: core)")
    add(
        "--allow-host",
        action="append",
        metavar="HOST_OR_CIDR",
        help="let tools read this non-public host; repeatable",
    )
    add("--allow-private", action="store_true", help="let tools read every non-public address")
    add(
        "--allow-folder",
        action="append",
        metavar="DIR",
        help="let tools read and search the files in this folder; repeatable",
    )
    add("--servers", metavar="FILE", help="a file of MCP servers, in place of those of `trotline servers`")
    add("--allow-shell", action="store_true", help="let screen, tmux and patterns run programs")
    return parser


def _client(typed: str) -> str:
    """`Claude Desktop`, `claude_desktop` and `vs-code` all name clients."""
    letters = "".join(filter(str.isalpha, typed.lower()))
    return next((client for client in CLIENTS if client.replace("-", "") == letters), typed)

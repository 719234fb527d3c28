"""The tool that operates a page."""

from typing import TYPE_CHECKING

from trotline.dispatch.call import Caller
from trotline.tools.browse_arguments import BrowseArguments
from trotline.tools.declaring import Later, tool
from trotline_protocol.jsonrpc import Json

if TYPE_CHECKING:
    from trotline.tools.operator import Operator  # noqa: F401 - `LaterOperator` names it


class LaterOperator(Later["Operator"]):
    pass


@tool(BrowseArguments, destructive=True)
async def browse(arguments: BrowseArguments, caller: Caller, later: LaterOperator) -> Json:
    """Operate a page in a browser: open url, then take steps. To only read, use read_url."""
    return await (await later.get()).browse(arguments, caller)

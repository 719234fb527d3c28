"""Folders of files, and the calls that read them."""

import json

from trotline.dispatch.call import Caller


def make(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


async def call(services, tool, owner="", **arguments):
    """Gives the result's text, or its value if it is JSON."""
    result = await services.catalogue.call(Caller(owner), tool, arguments)
    text = result["content"][0]["text"]
    return json.loads(text) if "structuredContent" in result else text

"""Reads a document, or a file inside it, with no name or media type to go by."""

import io
import warnings
import zipfile

from trotline.extract.content import recognise
from trotline.extract.document import Options
from trotline.extract.files import open_file

URL = "https://example.org/get"


def read(data, path="", *, limit=1 << 20, content_type="", url=URL):
    form, body = recognise(data, content_type, url, limit)
    if path:
        form, body = open_file(form.name, data, url, path, limit)
    return form.read(body, Options(details=True))


def zipped(files, method=zipfile.ZIP_DEFLATED, change=lambda part: None):
    """The files are a dict, or pairs. `change` may alter each entry of the directory."""
    with (
        warnings.catch_warnings(action="ignore"),
        zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive,
    ):
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
            change(archive.infolist()[-1])
    return file.getvalue()

"""The registry of document formats. A new one is a function in a file of its own, and a line here."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from trotline.extract.document import Body, Document, Options


class Format(NamedTuple):
    name: str
    reader: str
    """`module:function` within this package. It is imported on use, so the server never loads a parser."""
    labels: tuple[str, ...] = ()
    """The file suffixes and media subtypes that mean it, apart from its name."""
    signature: bytes = b""
    """For a binary format, a pattern that its bytes start with. Labels are too often wrong to decide."""
    is_container: bool = False
    """It is a ZIP archive, a compound file or a MIME message, which says inside what it holds."""
    lister: str = ""
    """If it holds files that a fragment reads, this `module:function` lists them."""

    def read(self, body: Body, options: Options) -> Document:
        reader: Callable[[Body, Options], Document] = resolve_name(f"trotline.extract.{self.reader}")
        return reader(body, options)


_IMAGE = (
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|\x00...ftypavif|BM....\x00{4}..\x00\x00"
)
FORMATS = (
    # A PDF may follow some stray output, but a text that only mentions the signature is not one.
    Format("pdf", "pdf.opening:read_pdf", signature=rb"\s*%PDF-|(?>.{0,1019}?%PDF-).*%%EOF[\0\r\n ]*\Z"),
    Format("image", "image:read_image", ("png", "jpg", "jpeg", "gif", "webp"), signature=_IMAGE),
    Format("docx", "office.docx:read_docx", is_container=True),
    Format("xlsx", "office.xlsx:read_xlsx", is_container=True),
    Format("pptx", "office.pptx:read_pptx", is_container=True),
    Format("odt", "office.odt:read_odt", is_container=True),
    Format("ods", "office.ods:read_ods", is_container=True),
    Format("odp", "office.odp:read_odp", is_container=True),
    Format("epub", "office.epub:read_epub", is_container=True),
    Format("doc", "office.binary:read_doc", is_container=True),
    Format("xls", "office.xls:read_xls", is_container=True),
    Format("ppt", "office.binary:read_ppt", is_container=True),
    Format("rtf", "office.rtf:read_rtf", signature=rb"(?:\xef\xbb\xbf)?\s*\{\\rtf"),
    Format("zip", "archive:read_zip", is_container=True, lister="archive:files_in"),
    Format("eml", "mail.eml:read_eml", is_container=True, lister="mail.eml:files_in"),
    Format("msg", "mail.msg:read_msg", is_container=True, lister="mail.msg:files_in"),
    Format("mhtml", "mail.mhtml:read_mhtml", ("mht",), is_container=True, lister="mail.mhtml:files_in"),
    Format("ipynb", "notebook:read_notebook"),
    Format("csv", "delimited:read_delimited", ("tsv", "tab-separated-values", "comma-separated-values")),
    Format("html", "html.page:read_html", ("htm",)),
    Format("xhtml", "html.page:read_xhtml"),
    Format("markdown", "markdown:read_markdown", ("md", "mdx")),
    Format("text", "text:read_text", ("txt",)),
    Format("openapi", "openapi.specification:read_openapi"),
    Format("json", "data:read_json"),
    Format("xml", "data:read_xml", ("rss", "atom")),
)
SOURCE_CODE = Format("code", "text:read_code")
BY_LABEL = {label: each for each in FORMATS for label in (each.name, *each.labels)}

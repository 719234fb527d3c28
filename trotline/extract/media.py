"""What kind of thing a body is. Servers often mislabel it, so its content counts as well as its header."""

import re

from trotline.extract.formats import BY_LABEL
from trotline.failures import NoDocument

_SIGNATURES = {
    "a HEIC image": rb"\x00...ftyp(?:hei|mif1)",
    "audio or video": rb"ID3[\x02-\x04]|OggS\x00|fLaC\x00|RIFF....(?:WAVE|AVI )|\x00...ftyp|\x1aE\xdf\xa3",
    "an archive other than ZIP": rb"\x1f\x8b|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a",
    "a PostScript document": rb"%!PS",
    "a document from Word 2 or Write": rb"[\x9b\xdb]\xa5[!-]\x00|[12]\xbe\x00\x00\x00\xab",
    "a WordPerfect document": rb"\xffWPC",
    "a workbook from Excel 4 or earlier": rb"\x09[\x00\x02\x04][\x04\x06]\x00..[\x10\x20\x40]\x00",
    "Outlook's own packing of a message (TNEF)": rb"\x78\x9f\x3e\x22",
}
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
_WHOLE_HTML = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_SOME_HTML = re.compile(
    _PROLOGUE + r"<(?:meta|title|link|script|style|div|p|h[1-6]|a|b|br|ul|table|main|article|section)[\s>/]",
    re.I | re.S,
)
_FEED = re.compile(_PROLOGUE + r"(?:<!DOCTYPE[^>]*>\s*)?<(?:rss|feed|rdf:RDF)[\s>]", re.S)
_JSON = re.compile(r'\s*(?:\{\s*(?:"[^"\n]*"\s*:|\}\s*$)|\[\s*(?:\{\s*"|[\["]|[-\d.,\s]*\]\s*$))')
_NOTEBOOK = re.compile(r'"(?:cells|worksheets)"\s*:\s*\[')
_NOTEBOOK_VERSION = re.compile(r'"nbformat"\s*:\s*\d')
_API_IN_JSON = re.compile(r'"(?:openapi|swagger)"\s*:\s*"?[23]\.')
_API_IN_YAML = re.compile(r"""\n["']?(?:openapi|swagger)["']? *:\s*["']?[23]\.""")
_EXCEL = re.compile(r"application/(?:vnd\.|x-)?(?:ms-?)?excel")
"""What Windows calls a CSV file. A real workbook is binary, and never gets this far."""
_UNLABELLED = re.compile(
    r"|\*/\*|unknown/unknown|\w+/(?:x-)?(?:octet-stream|unknown|(?:force-)?download|binary|pdf)"
)
_BINARY_LABEL = re.compile(
    r"application/(?:vnd\.|x-)?(?:ms-?(?:word|powerpoint|outlook)|rtf|zip(?:-compressed)?|mimearchive)"
    r"|application/vnd\.openxmlformats-.*|message/rfc822|multipart/related"
)
"""Programs export HTML and plain text under these types. What really is of one never gets this far."""
_TEXTUAL = re.compile(
    r"text/.*|application/(?:.*\+)?(?:x-)?(?:json\w*|ndjson|xml|xhtml|(?:java|ecma|type)script|ya?ml|toml|sql"
    r"|sh|shellscript|python|perl|ruby|(?:httpd-)?php|(?:la)?tex|bibtex|csv|markdown|graphql|subrip"
    r"|(?:vnd\.oai\.)?openapi)"
)
_TEMPLATES = (
    "php",
    "vue",
    "svelte",
    "astro",
    "jinja",
    "jinja2",
    "j2",
    "njk",
    "twig",
    "liquid",
    "erb",
    "ejs",
    "hbs",
    "cshtml",
)
"""These begin like HTML, but what matters in them is the code."""
_FORMS = {
    **{name: name for name in _TEMPLATES},
    **{label: each.name for label, each in BY_LABEL.items() if not (each.signature or each.is_container)},
    **{name: name for name in ("css", "toml", "yaml")},
    **{name: name for name in ("c", "cpp", "go", "java", "javascript", "lua", "python", "sh", "sql")},
    **{name: name for name in ("dart", "diff", "ini", "jsonl", "jsx", "scala", "swift", "tex", "tsx")},
    **dict.fromkeys(("yml", "openapi", "vnd.oai.openapi"), "yaml"),
    "py": "python",
    "js": "javascript",
    "pyi": "python",
    **dict.fromkeys(("mjs", "cjs"), "javascript"),
    **dict.fromkeys(("ts", "mts", "cts"), "typescript"),
    "rs": "rust",
    "rb": "ruby",
    "h": "c",
    "cc": "cpp",
    "hpp": "cpp",
    "cs": "csharp",
    "kt": "kotlin",
    "patch": "diff",
    "ndjson": "jsonl",
}


def refuse_known_binary(body: bytes) -> None:
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, body, re.S):
            raise _unreadable(kind)


def form_of(text: str, media_type: str, name: str) -> str:
    """The name of a textual format, or the language of source code."""
    head = text[:4096]
    is_unlabelled = any(each.fullmatch(media_type) for each in (_UNLABELLED, _EXCEL, _BINARY_LABEL))
    if len(_BINARY.findall(head)) > max(4, len(head) // 50):
        raise _unreadable("binary data")
    labelled = _FORMS.get(re.split(r"[/+]|x-", media_type.replace("xhtml+xml", "xhtml"))[-1])
    named = _FORMS.get(name.rpartition(".")[2]) if "." in name else None
    if (
        _WHOLE_HTML.match(head)
        and labelled != "markdown"
        and (labelled or named) not in (*_TEMPLATES, "markdown")
    ):
        return "xhtml" if labelled in ("xhtml", "xml") or head.lstrip().startswith("<?xml") else "html"
    if not (is_unlabelled or _TEXTUAL.fullmatch(media_type)):
        raise _unreadable(re.sub(r"[^\w/+.-]", "", media_type)[:60])
    if _FEED.match(head):
        return "xml"
    if _JSON.match(head) and (named == "ipynb" or _is_notebook(text)):
        return "ipynb"
    if labelled == "html":
        is_json = _JSON.match(head) and text.rstrip().endswith(("}", "]"))
        return "json" if is_json else labelled
    if form := labelled or named:
        return form
    if _JSON.match(head):
        return "json"
    if head.lstrip().startswith("<?xml"):
        return "xml"
    if is_unlabelled and _SOME_HTML.match(head):
        return "html"
    return "csv" if _EXCEL.fullmatch(media_type) or name.endswith(".xls") else "text"


def may_be_specification(text: str, form: str) -> bool:
    """Only loading it can tell whether the key that names OpenAPI's version is at the top level."""
    if form not in ("json", "yaml", "text", "html") or text[:4096].lstrip().startswith("<"):
        return False
    return bool(_API_IN_JSON.search(text) if _JSON.match(text[:4096]) else _API_IN_YAML.search(f"\n{text}"))


def _is_notebook(text: str) -> bool:
    return bool(_NOTEBOOK_VERSION.search(text) and _NOTEBOOK.search(text))


def _unreadable(kind: str) -> NoDocument:
    return NoDocument(f"the content is {kind}, which cannot be read as text", "Try another source")

"""Rich Text Format, with its comments, headers and footers after the text as in Word's other formats."""

import re
from itertools import zip_longest

from trotline.extract.document import Body, Document, Metadata, Options
from trotline.extract.html.characters import one_line
from trotline.extract.office.conversion import (
    Writer,
    appendix,
    bounded_nesting,
    document_of,
    parsed,
    unread_warnings,
)
from trotline.extract.office.rtf_text import Corrected

_OBJECT = re.compile(rb"\\objemb\b|\\fldinst[^}]{0,200}[ {]EQ ")


@bounded_nesting()
def read_rtf(body: Body, options: Options) -> Document:
    rtf = Corrected(body.data)
    notes = zip_longest(rtf.aside("atnauthor"), rtf.aside("annotation"))
    margins = dict.fromkeys(line for line in rtf.aside("margin") if any(map(str.isalpha, line)))
    html = Writer(parsed(rtf.data, "rtf")).html()
    html += appendix("Comments", [f"{author or 'Unnamed'}: {words}" for author, words in notes if words])
    html += appendix("Headers and footers", list(margins))
    title, author = (one_line(next(reversed(rtf.aside(name)), ""))[:500] for name in ("title", "author"))
    warnings = unread_warnings(
        has_objects=bool(_OBJECT.search(body.data)), has_choices=b"\\fftype2" in body.data
    )
    if rtf.is_cut:
        warnings.append("The file has no proper end, so some of it may be missing. Try another copy.")
    return document_of(html, Metadata(title=title, author=author), warnings, body, options)

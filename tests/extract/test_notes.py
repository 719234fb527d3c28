"""Side notes and pop-up notes, in the markup of the tools that make them."""

import pytest

from tests.extract.test_main_content import FURNITURE, article, missing, prose, read, site

NOTE = "Not on Sundays."
SHUT = 'style="display:none"'
BOX = '<input type="checkbox" id="t" class="margin-toggle">'
LINK = '<sup id="fnref1"><a href="#fn1">1</a></sup>'
LIST = f'<div class="footnotes"><ol><li id="fn1"><p>{NOTE} <a href="#fnref1">↩</a></p></li></ol></div>'


def page(marker, after="", outside=""):
    """The marker interrupts a sentence in the middle of an article."""
    body = f"{prose(0, 3)}<p>The ferry sails daily{marker} from the pier.</p>{prose(3, 6)}{after}"
    text = read(article(body) + outside)
    assert missing(FURNITURE, text) == FURNITURE
    return text


IN_THE_SENTENCE = {
    "tufte": f'<label for="t" class="margin-toggle sidenote-number"></label>{BOX}'
    f'<span class="sidenote">{NOTE}</span>',
    "tufte margin": f'<label for="t" class="margin-toggle">⊕</label>{BOX}'
    f'<span class="marginnote">\n{NOTE}\n</span>',
    "tufte with its rules": "<style>.sidenote{display:none}"
    ".margin-toggle:checked+.sidenote{display:block}</style>"
    f'<label for="t" class="sidenote-number"></label>{BOX}<span class="sidenote">{NOTE}</span>',
    "pandoc-sidenote": f'<span class="sidenote-wrapper"><label for="t" class="sidenote-number"></label>{BOX}'
    f'<span class="sidenote">{NOTE}<br><br></span></span>',
    "sphinx book": f'<label for="t" class="margin-toggle"><span id="id1"><sup>1</sup></span></label>{BOX}'
    f'<span class="sidenote"><sup>1</sup>{NOTE}</span>',
    "small": f'<span class="sidenote"><input type="checkbox" id="t"><label for="t">1</label>'
    f'<small class="sidenote__content"><span class="sr-only">(sidenote: </span>{NOTE}</small></span>',
    "unnamed check box": f'<label for="t">[1]</label>{BOX}<span>{NOTE}</span>',
    "css module": f'<sup>1</sup><span class="Post_sideNote__x1">{NOTE}</span>',
    "role": f'<small role="note">{NOTE}</small>',
    "doc-footnote": f'<a href="#n" role="doc-noteref">1</a><span id="n" role="doc-footnote">{NOTE}</span>',
    "quarto span": f'<span class="column-margin">{NOTE}</span>',
    "distill": f"<d-footnote>{NOTE}</d-footnote>",
    "distill, rendered": '<d-footnote><template shadowrootmode="open"><sup><span>1</span></sup>'
    f"<d-hover-box {SHUT}><div><slot></slot></div></d-hover-box></template>{NOTE}</d-footnote>",
    "latexml": '<span class="ltx_note ltx_role_footnote"><sup class="ltx_note_mark">1</sup>'
    '<span class="ltx_note_outer"><span class="ltx_note_content"><sup class="ltx_note_mark">1</sup>'
    f'<span class="ltx_tag ltx_tag_note">1</span>{NOTE}</span></span></span>',
    "aside in a paragraph": f"<sup>1</sup><aside>{NOTE}</aside>",
    "linked aside": f'{LINK}<aside><p id="fn1">{NOTE}</p></aside>',
    "div in a paragraph": f'<div class="sidenote">{NOTE}</div>',
    "paragraph in a span": f'<span class="sidenote"><p>{NOTE}</p></span>',
    "unnamed parts": f'<span class="footnote"><a href="#">1</a><span {SHUT}>{NOTE}</span></span>',
    "label around it": f'<label><input type="checkbox"><sup>1</sup><span class="sidenote">{NOTE}</span>'
    "</label>",
    "details": f"<details><summary>1</summary>{NOTE}</details>",
    "wrapper": f'<span class="inline-footnote" title="{NOTE}">1<span class="footnoteContent" {SHUT}>'
    f"{NOTE}</span></span>",
    "reference wrapper": '<span class="ref"><span class="refnum">[1]</span>'
    f'<span class="refbody" {SHUT}>{NOTE}</span></span>',
    "wordpress footnotes": '<span class="footnote_referrer"><a role="button">'
    '<sup class="footnote_plugin_tooltip_text">'
    f'[1]</sup></a><span class="footnote_tooltip">{NOTE}</span></span>',
    "modern footnotes": f'<sup class="modern-footnotes-footnote"><a href="javascript:void(0)" title="{NOTE}" '
    'aria-describedby="n">1</a></sup>'
    f'<span id="n" role="tooltip" class="modern-footnotes-footnote__note">{NOTE}</span>',
    "button": '<button class="note-toggle" aria-expanded="false">*</button>'
    f'<span class="note-text" hidden>{NOTE}</span>',
    "popover": f'<button popovertarget="n">1</button><span id="n" popover>{NOTE}</span>',
    "popover block": f'<button popovertarget="n"><svg></svg></button><div id="n" popover>{NOTE}</div>',
    "bigfoot": f'<div class="bigfoot-footnote__container"><button class="bigfoot-footnote__button" '
    f'data-bigfoot-footnote="&lt;p&gt;{NOTE}&lt;/p&gt;"><svg></svg></button></div>',
    "attribute": f'<span class="fn" data-note="{NOTE}">*</span>',
    "title": f'<sup class="footnote" title="{NOTE}">1</sup>',
    "bootstrap": f'<sup><a tabindex="0" data-toggle="popover" data-content="{NOTE}">1</a></sup>',
}


@pytest.mark.parametrize("marker", IN_THE_SENTENCE.values(), ids=IN_THE_SENTENCE)
def test_a_note_in_a_sentence_is_set_apart(marker):
    text = page(marker)
    assert f"\nThe ferry sails daily [Note: {NOTE}] from the pier.\n" in text
    assert text.count(NOTE) == 1


OPENED = {
    "data": (
        '<span class="note-ref" data-note="n"><a href="#">*</a></span>',
        f'<aside id="n" {SHUT}>{NOTE}</aside>',
    ),
    "any data": ('<sup data-ref="n">1</sup>', f'<div id="n" hidden><p>{NOTE}</p></div>'),
    "wrapped link": ('<span data-for="n"><a href="#">*</a></span>', f'<div id="n" hidden>{NOTE}</div>'),
    "unnamed marker": ('<span data-definition="n">*</span>', f'<aside id="n" hidden>{NOTE}</aside>'),
    "check box": ('<label for="t">1</label>', f"{BOX}<aside hidden>{NOTE}</aside>"),
    "selector": ('<a href="#" data-target="#n">†</a>', f'<div id="n" class="hidden">{NOTE}</div>'),
    "number": ('<sup class="note" data-n="7">7</sup>', f'<div id="note-7" hidden>{NOTE}</div>'),
    "shared key": (
        '<span class="note-ref" data-id="7">*</span>',
        f'<p class="note" data-id="7" hidden>{NOTE}</p>',
    ),
    "link": (LINK, f'<aside id="fn1" hidden>{NOTE} <a href="#fnref1">↩</a></aside>'),
    "plain link": ('<a href="#n">[1]</a>', f'<div id="n" hidden>{NOTE}</div>'),
    "hidden list": (LINK, f'<div hidden><ol><li id="fn1">{NOTE}</li></ol></div>'),
    "style sheet": (LINK, f'<style>.pop{{display:none}}</style><div id="fn1" class="pop">{NOTE}</div>'),
    "handler": ("""<span onclick="show('n')">*</span>""", f'<div id="n" {SHUT}>{NOTE}</div>'),
    "aria-controls": (
        '<button aria-controls="n" aria-expanded="false">1</button>',
        f'<div id="n" hidden>{NOTE}</div>',
    ),
    "aria-describedby": (
        '<sup tabindex="0" aria-describedby="n">1</sup>',
        f'<div id="n" hidden>{NOTE}</div>',
    ),
    "aria-details": ('<sup aria-details="n">1</sup>', f'<aside id="n"><b>1.</b> {NOTE}</aside>'),
    "popover": (
        '<sup><button popovertarget="n">1</button></sup>',
        f'<div id="n" popover><p>{NOTE}</p><button popovertarget="n">Close</button></div>',
    ),
    "dialog": ('<button commandfor="n" command="show-modal">1</button>', f'<dialog id="n">{NOTE}</dialog>'),
    "template": ('<sup data-template="n">1</sup>', f'<template id="n"><p>{NOTE}</p></template>'),
}


@pytest.mark.parametrize("is_outside", [False, True])
@pytest.mark.parametrize(("marker", "note"), OPENED.values(), ids=OPENED)
def test_a_note_comes_to_the_marker_that_opens_it(marker, note, is_outside):
    text = page(marker, outside=note) if is_outside else page(marker, note)
    assert f"\nThe ferry sails daily [Note: {NOTE}] from the pier.\n" in text
    assert text.count(NOTE) == 1


@pytest.mark.parametrize(
    "marker",
    [
        f' <button popovertarget="n">at dawn</button><span id="n" popover>{NOTE}</span>',
        f' <span class="sidenote"><label for="t">at dawn</label>{BOX}<span class="sidenote-content">'
        f"{NOTE}</span></span>",
        f' <span aria-describedby="n">at dawn</span><span id="n" class="popup" hidden>{NOTE}</span>',
        f' <span class="footnote" data-footnote="{NOTE}">at dawn</span>',
        f' <em>at dawn</em><span class="sidenote">{NOTE}</span>',
    ],
)
def test_words_that_open_a_note_stay(marker):
    assert f"daily at dawn [Note: {NOTE}] from the pier." in page(marker).replace("*", "")


@pytest.mark.parametrize(
    "marker",
    [
        LINK,
        f'{LINK}<span class="sidenote"><span class="sidenote-number">1. </span>{NOTE}</span>',
        f'<button class="littlefoot-footnote__button" data-littlefoot-footnote="{NOTE}"></button>{LINK}',
        '<span class="littlefoot"><button class="littlefoot__button" title="See Footnote 1"></button>'
        f"</span>{LINK}",
        f'<span class="easy-footnote"><a href="#fn1" title="{NOTE}"><sup>1</sup></a></span>',
    ],
)
def test_a_note_that_is_also_a_footnote_stays_a_footnote(marker):
    text = page(marker, LIST)
    assert "daily[^1] from the pier." in text.replace(" [^", "[^")
    assert f"[^1]: {NOTE}" in text and text.count(NOTE) == 1


def test_a_copy_for_print_goes_and_other_footnotes_stay():
    copy = f'<ul class="notes-for-print"><li><span>1</span> {NOTE}</li></ul>'
    text = page(f'<span class="sidenote">{NOTE}</span> or so{LINK}', copy + LIST)
    assert f"daily [Note: {NOTE}] or so[^1] from" in text
    assert f"[^1]: {NOTE}" in text and text.count(NOTE) == 2


def test_two_blocks_in_one_paragraph_leave_it_whole():
    text = page("<aside>At six.</aside> and <em>nightly</em><aside>At ten.</aside>")
    assert "daily [Note: At six.] and *nightly* [Note: At ten.] from the pier." in text


def test_a_note_with_a_list_follows_its_paragraph():
    text = page('<sup data-note="n">1</sup>', '<div id="n" hidden><ul><li>Cars</li><li>Vans</li></ul></div>')
    assert "daily^{1} from the pier.\n\n> - Cars\n> - Vans\n" in text


@pytest.mark.parametrize(
    ("marker", "after"),
    [
        ("", '<aside id="n" hidden>Secret words.</aside>'),
        ('<span class="sidenote" hidden>Secret words.</span>', ""),
        ('<span class="sidenote">Seen. <span hidden>Secret words.</span></span>', ""),
        ('<span class="sidenote">Seen. <span class="note" hidden>Secret words.</span></span>', ""),
        ('<span class="sidenote">Secret words.</span>', "<style>.sidenote{display:none}</style>"),
        ("<sup>1</sup><span hidden>Secret words.</span>", ""),
        ('<sup data-note="n" hidden>1</sup>', '<aside id="n" hidden>Secret words.</aside>'),
        ('<span class="note" data-note="n"></span>', '<div id="n" hidden>Secret words.</div>'),
        ('<span data-note="Secret words."></span>', ""),
        ('<sup data-note="m">1</sup>', '<aside id="n" hidden>Secret words.</aside>'),
        (' <a href="/fares" aria-describedby="n">now</a>', '<p id="n" class="note" hidden>Secret words.</p>'),
        ('<sup aria-describedby="n">1</sup>', '<p id="n" class="sr-only">Secret words.</p>'),
        ('<sup data-note="n">1</sup>', '<div id="n" hidden>Seen. <p hidden>Secret words.</p></div>'),
        (
            '<sup data-note="n">1</sup>',
            '<style>.x{display:none}</style><div id="n" hidden>Seen. <p class="x">Secret</p></div>',
        ),
        ('<sup data-note="n">1</sup>', '<div id="n" hidden><form>Secret words. <input></form></div>'),
        ("<details><summary>1</summary>Seen. <b hidden>Secret words.</b></details>", ""),
        ("<details hidden><summary>1</summary>Secret words.</details>", ""),
    ],
)
def test_what_no_marker_shows_stays_out(marker, after):
    text = page(marker, after)
    assert "Secret" not in text and "from the pier." in text


BESIDE = {
    "bare": "<aside>{}</aside>",
    "numbered list": '<aside><ol start="1"><li>{} See <a href="/t">the summer timetable</a></li></ol>'
    "</aside>",
    "numbered": '<aside class="col-3"><p><sup>1</sup> {}</p></aside>',
    "linked": '<aside class="small"><p id="fn1">{}</p></aside>',
    "styled": '<aside class="text-sm float-right"><p>{}</p></aside>',
    "named": '<div class="sidenote"><a href="/t">{}</a></div>',
    "role": '<div role="doc-footnote" class="sidebar">{}</div>',
    "quarto": '<div class="no-row-height column-margin column-container"><div id="fn1"><p>{}</p></div></div>',
    "sphinx book": '<aside class="margin sidebar"><p class="sidebar-title">Days</p><p>{}</p></aside>',
    "docutils": '<aside class="sidebar"><p class="sidebar-title">Days</p><p>{}</p></aside>',
}


@pytest.mark.parametrize("row", ["{}{}", '<div class="row"><div class="text">{}</div>{}</div>'])
@pytest.mark.parametrize("note", BESIDE.values(), ids=BESIDE)
def test_a_note_beside_its_paragraph_stays_there(note, row):
    cited = row.format(f"{prose(2, 3)}<p>The ferry sails daily{LINK} from the pier.</p>", note.format(NOTE))
    text = read(article(prose(0, 2) + cited + prose(3, 6)))
    assert text.count(NOTE) == 1 and text.partition(NOTE)[0].count("left the harbour") == 9
    assert missing(FURNITURE, text) == FURNITURE


@pytest.mark.parametrize("kind", ["numbered list", "numbered", "linked", "quarto"])
def test_notes_in_a_column_of_their_own_are_kept(kind):
    story = f"<h1>Night lines</h1>{prose(0, 6)}<p>The ferry sails daily{LINK} from the pier.</p>"
    html = site(f"<article>{story}</article>").replace("</main>", f"</main>{BESIDE[kind].format(NOTE)}")
    assert NOTE in read(html) and missing(FURNITURE, read(html)) == FURNITURE


@pytest.mark.parametrize(
    "aside",
    [
        '<aside class="newsletter"><p>Unwanted letters come weekly.</p></aside>',
        '<aside><h3>Read on</h3><ol><li><a href="/a">Unwanted story.</a><li><a href="/b">Two</a></ol>'
        "</aside>",
        "<aside><p>Unwanted offers.</p><button>Join</button></aside>",
        '<aside class="author-bio"><p>Unwanted lives in Wick.</p></aside>',
        "<aside>Unwanted</aside>",
    ],
)
def test_a_sidebar_among_the_paragraphs_still_goes(aside):
    assert "Unwanted" not in read(article(f"{prose(0, 3)}<p>It is 9 m<sup>1</sup>.</p>{aside}{prose(3, 6)}"))


def test_a_pull_quote_is_not_repeated():
    quote = "<aside>“The ferry sails daily.”</aside>"
    text = read(article(f"{prose(0, 3)}{quote}<p>The ferry sails daily from the pier.</p>{prose(3, 6)}"))
    assert text.count("sails daily") == 1


def test_a_cell_with_a_notes_words_is_no_copy():
    table = "<table><tr><th>Day<th>Sails<tr><td>Sunday<td>Never</table>"
    body = f'{prose(0, 3)}<p>It sails<span class="sidenote">Never</span> in fog.</p>{table}{prose(3, 6)}'
    assert "| Sunday | Never |" in read(article(f'<div class="has-sidenotes">{body}</div>'))


def test_the_entries_of_a_list_of_footnotes_stay_as_they_are():
    entry = '<span class="footnote-number">{0}. </span><span class="footnote-text">Row {0} is wet.</span><br>'
    text = page("<sup>1</sup>", f'<div class="footnotes"><p>{entry.format(1)}{entry.format(2)}</p></div>')
    assert "Row 2 is wet." in text and "[Note" not in text


def test_a_call_out_at_the_end_of_a_paragraph_stays_a_call_out():
    text = page('<div class="alert alert-info" role="note">Book first.</div>')
    assert "daily\n\n> [!INFO]\n> Book first." in text

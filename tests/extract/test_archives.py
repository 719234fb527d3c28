import lzma
import struct
import zipfile
import zlib

import pytest

from tests.support.containers import URL, read, zipped
from trotline.extract.archive import zstd
from trotline.failures import NotFound, TooLarge, UnsupportedType


def names(data):
    return [link.text for link in read(data).links]


def repeated(data, count):
    """The directory lists the archive's one file so many times, which is quicker than packing them."""
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    ending = struct.pack("<4s4x2H2I2x", b"PK\5\6", count, count, (end - start) * count, start)
    return data[:start] + data[start:end] * count + ending


def test_an_archive_lists_its_files_without_folders_or_clutter():
    files = {"docs/": "", "docs/a b#1.txt": "Neap", "__MACOSX/docs/._a": "x", "docs/.DS_Store": "x"}
    document = read(zipped(files), url=f"{URL}#top")
    assert document.holds_files
    assert document.markdown.splitlines()[-1].endswith(f"]({URL}#docs/a%20b%231.txt) | 4 |")
    assert names(zipped(files)) == ["docs/a b#1.txt"]
    assert read(zipped(files), "docs/a b#1.txt").markdown == "Neap"
    assert read(zipped({})).markdown == "This ZIP archive holds no files."


def test_a_file_is_read_by_its_own_name_at_any_depth():
    data = zipped({"in/tides.zip": zipped({"may.csv": "day,height\n1,4.2\n"})})
    assert [link.url for link in read(data, "in/tides.zip").links] == [f"{URL}#in/tides.zip/may.csv"]
    assert read(data, "in/tides.zip/may.csv").markdown == "| day | height |\n| --- | --- |\n| 1 | 4.2 |"


def test_a_relative_link_leads_to_the_file_beside_it():
    page = '<p><a href="../b c.txt#top">Ebb</a> <a href="https://example.com/?a#b">Flow</a></p>'
    data = zipped({"site.zip": zipped({"docs/a.html": page})})
    expected = f"[Ebb]({URL}#site.zip/b%20c.txt#top) [Flow](https://example.com/?a#b)"
    assert read(data, "site.zip/docs/a.html").markdown == expected


def test_a_page_in_an_archive_never_asks_for_a_browser():
    page = '<html><body><div id="root"></div><p>Loading...</p><script src="app.js"></script></body></html>'
    document = read(zipped({"index.html": page}), "index.html")
    assert (document.markdown, document.is_shell) == ("Loading...", False)


def test_a_missing_file_names_the_nearest():
    data = zipped(
        {"in.zip": zipped({f"{number}.bin": "" for number in range(9)} | {"logs/tides.txt": "Neap"})}
    )
    with pytest.raises(NotFound, match=r"nearest are #in\.zip/logs/tides\.txt, "):
        read(data, "in.zip/tide.txt")
    with pytest.raises(NotFound, match="holds no files"):
        read(data, "in.zip/logs/tides.txt/more")


def test_files_of_one_name_can_each_be_read():
    data = zipped([("a.txt", "One"), ("a.txt", "Two"), ("./a.txt", "Three"), ("b\\c.txt", "Four")])
    assert names(data) == ["a.txt", "a (2).txt", "a (3).txt", "b/c.txt"]
    assert [read(data, name).markdown for name in names(data)] == ["One", "Two", "Three", "Four"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Größe der Gezeiten.txt", "cp850"),
        ("café.txt", "cp437"),
        ("Таблица приливов.txt", "cp866"),
        ("潮の満ち引き.txt", "cp932"),
        ("新建文本文档.txt", "gbk"),
        ("marée.txt", "utf-8"),
    ],
)
def test_names_in_legacy_encodings(name, encoding):
    stored = name.encode(encoding)
    data = zipped({"x" * len(stored): "Neap"}).replace(b"x" * len(stored), stored)
    assert names(data) == [name]
    assert read(data, name).markdown == "Neap"


def test_a_name_in_unicode_beside_the_stored_one_wins():
    part, name = zipfile.ZipInfo("_.txt"), "潮.txt".encode()
    part.extra = struct.pack("<2sHBI", b"up", 5 + len(name), 1, zlib.crc32(b"_.txt")) + name
    assert names(zipped([(part, "Neap")])) == ["潮.txt"]


@pytest.mark.parametrize(
    "method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
)
def test_each_method_unpacks_no_more_than_it_states(method):
    assert read(zipped({"a.txt": "Neap"}, method), "a.txt").markdown == "Neap"
    false = zipped({"a.txt": "Neap " * 99}, method, lambda part: setattr(part, "file_size", 4))
    with pytest.raises(UnsupportedType, match="damaged"):
        read(false, "a.txt")


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("flag_bits", 1, "locked with a password"), ("compress_type", 9, "Deflate64")],
)
def test_a_file_that_cannot_be_unpacked_is_listed_with_the_cause(field, value, cause):
    data = zipped({"a.txt": "Neap"}, change=lambda part: setattr(part, field, value))
    assert cause in read(data).markdown
    with pytest.raises(UnsupportedType, match=cause):
        read(data, "a.txt")


def test_a_big_archive_is_listed_and_its_small_file_read():
    data = zipped({"big.txt": "x" * (2 << 20), "small.txt": "Neap"})
    assert names(data) == ["big.txt", "small.txt"]
    assert read(data, "small.txt").markdown == "Neap"
    with pytest.raises(TooLarge, match="max_unpacked_bytes"):
        read(data, "big.txt")


def test_the_limit_on_unpacking_counts_every_level():
    data = zipped({"in.zip": zipped({"a.txt": "x" * 600}, zipfile.ZIP_STORED)})
    with pytest.raises(TooLarge, match="max_unpacked_bytes"):
        read(data, "in.zip/a.txt", limit=1000)


def test_nesting_and_the_number_of_files_are_limited():
    data = b"Neap"
    for _ in range(9):
        data = zipped({"a": data})
    assert read(data, "/".join("a" * 8)).holds_files
    with pytest.raises(TooLarge, match="inside more than 8"):
        read(data, "/".join("a" * 9))
    with pytest.raises(TooLarge, match="more than 50,000 files"):
        read(repeated(zipped({"a": ""}), 50_001))


def test_a_document_of_an_unknown_kind_says_that_only_its_parts_are_listed():
    document = read(zipped({"mimetype": "application/vnd.oasis.opendocument.graphics"}))
    assert "a document of a kind that cannot be read" in document.warnings[0]


@pytest.mark.parametrize(("method", "pack"), [(95, lzma.compress), (93, zstd.compress)])
def test_the_methods_that_zipfile_cannot_write(method, pack):
    def relabel(part):
        part.compress_type, part.file_size, part.CRC = method, 4, zlib.crc32(b"Neap")

    assert read(zipped({"a.txt": pack(b"Neap")}, zipfile.ZIP_STORED, relabel), "a.txt").markdown == "Neap"

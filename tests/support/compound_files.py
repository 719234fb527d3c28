"""Builds compound files with folders and small streams, as Outlook writes them."""

import struct

_SECTOR, _SMALL = 4096, 64
_FREE, _END = -1, -2


def compound_file(tree):
    """A name leads to the bytes of a stream, or to another such dict."""
    sectors, chains, small, small_chains, entries = bytearray(), [], bytearray(), [], [b""]

    def store(data, into=sectors, table=chains, size=_SECTOR):
        start, count = len(table), -(-len(data) // size)
        into += data.ljust(count * size, b"\0")
        table += [*range(start + 1, start + count), _END][:count]
        return start if data else _END

    def entry(name, kind, sibling, child, start, size):
        name = name.encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", name, len(name) + 2, kind, 1, _FREE, sibling, child, start, size)

    def add(folder):
        sibling = _FREE
        for name in sorted(folder, key=lambda name: (len(name), name.upper()), reverse=True):
            if isinstance(data := folder[name], dict):
                entries.append(entry(name, 1, sibling, add(data), 0, 0))
            else:
                start = store(data) if len(data) >= _SECTOR else store(data, small, small_chains, _SMALL)
                entries.append(entry(name, 2, sibling, _FREE, start, len(data)))
            sibling = len(entries) - 1
        return sibling

    def table_of(numbers):
        return struct.pack(f"<{len(numbers)}i", *numbers) + b"\xff" * (-4 * len(numbers) % _SECTOR)

    entries[0] = entry("Root Entry", 5, _FREE, add(tree), store(bytes(small)), len(small))
    small_table, directory = store(table_of(small_chains)), store(b"".join(entries))
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x9i109i",
        *(0x3E, 4, 0xFFFE, 12, 6, len(chains) - directory, 1, directory, 0, _SECTOR),
        *(small_table, len(table_of(small_chains)) // _SECTOR, _END, 0, len(chains), *[_FREE] * 108),
    )
    return header.ljust(_SECTOR, b"\0") + sectors + table_of([*chains, -3])

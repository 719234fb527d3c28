"""`io.StringIO`. It lives in the sandbox, since Monty's `csv` cannot wait for the worker."""

import re
from typing import Any

SEEK_SET, SEEK_CUR, SEEK_END = 0, 1, 2


class StringIO:
    def __init__(self, initial_value: str | None = "", newline: str | None = "\n") -> None:
        if newline not in (None, "", "\n", "\r", "\r\n"):
            raise ValueError(f"illegal newline value: {newline!r}")
        self.closed = False
        self._newline = newline
        self._parts: list[str] = []
        self._size = self._place = 0
        # These are the lines from the place on, last first, so that reading them all takes linear time.
        self._lines: list[str] = []
        self.write("" if initial_value is None else initial_value)
        self._place = 0

    def getvalue(self) -> str:
        self.flush()
        if len(self._parts) != 1:
            self._parts = ["".join(self._parts)]
        return self._parts[0]

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"string argument expected, got '{type(text).__name__}'")
        self.flush()
        count = len(text)
        if self._newline is None:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        elif self._newline:
            text = text.replace("\n", self._newline)
        if text:
            end = self._place + len(text)
            if self._place == self._size:
                self._parts.append(text)
            else:
                old = self.getvalue().ljust(self._place, "\0")
                self._parts = [old[: self._place], text, old[end:]]
            self._size = max(self._size, end)
            self.seek(end)
        return count

    def writelines(self, lines: list[str]) -> None:
        for line in lines:
            self.write(line)

    def read(self, size: int | None = -1) -> str:
        text = self.getvalue()[self._place : None if size is None or size < 0 else self._place + size]
        self.seek(self._place + len(text))
        return text

    def readline(self, size: int | None = -1) -> str:
        self.flush()
        if not self._lines:
            end = r"\r\n|\r|\n" if self._newline == "" else self._newline or "\n"
            self._lines = re.findall(f"(?s).*?(?:{end})|.+", self.getvalue()[self._place :])[::-1]
        line = self._lines.pop() if self._lines else ""
        if size is not None and 0 <= size < len(line):
            return self.read(size)
        self._place += len(line)
        return line

    def readlines(self) -> list[str]:
        return list(self)

    def seek(self, place: int, whence: int = SEEK_SET) -> int:
        self.flush()
        if whence not in (SEEK_SET, SEEK_CUR, SEEK_END) or (place < 0 and whence == SEEK_SET):
            raise ValueError(f"Invalid seek position {place} or whence {whence}")
        if whence != SEEK_SET and place:
            raise OSError("Can't do nonzero cur-relative seeks")
        self._place, self._lines = (place, self._place, self._size)[whence], []
        return self._place

    def tell(self) -> int:
        self.flush()
        return self._place

    def truncate(self, size: int | None = None) -> int:
        size = self._place if size is None else size
        if size < 0:
            raise ValueError(f"Negative size value {size}")
        self._parts, self._size, self._lines = [self.getvalue()[:size]], min(size, self._size), []
        return size

    def flush(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def close(self) -> None:
        self.closed = True

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> str:
        if line := self.readline():
            return line
        raise StopIteration

    def __enter__(self) -> Any:
        self.flush()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

"""One frame to a line, over any pair of byte streams."""

from collections.abc import Sequence

import trio

from trotline_protocol.jsonrpc import Frame, Oversized

END_LENGTH = 512
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # PowerShell writes one before piped text


class LineSplitter:
    """Cuts bytes into lines, and keeps only the two ends of one that is over the limit."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._oversized_head: bytes | None = None

    def feed(self, data: bytes) -> list[Frame]:
        *lines, rest = data.split(b"\n")
        frames = [frame for line in lines if (frame := self._complete(line))]
        self._keep(rest)
        return frames

    def finish(self) -> list[Frame]:
        """The last line, if input ended without a line break."""
        return self.feed(b"\n")

    def _keep(self, data: bytes) -> None:
        self._partial += data
        if self._oversized_head is None and len(self._partial) > self._limit:
            self._oversized_head = bytes(self._partial[:END_LENGTH])
        if self._oversized_head is not None:
            self._partial = self._partial[-END_LENGTH:]

    def _complete(self, line: bytes) -> Frame:
        if self._partial or len(line) > self._limit:
            self._keep(line)
            line, self._partial = bytes(self._partial), bytearray()
            head, self._oversized_head = self._oversized_head, None
            if head is not None:
                return Oversized(self._limit, head, line)
        return line.removeprefix(_BYTE_ORDER_MARK).strip()


class LineConnection:
    def __init__(self, source: trio.abc.ReceiveStream, sink: trio.abc.SendStream, max_frame: int) -> None:
        self._source = source
        self._sink = sink
        self._splitter = LineSplitter(max_frame)
        self._ended = False

    async def receive(self) -> Sequence[Frame]:
        while not self._ended:
            try:
                data = await self._source.receive_some()
            except trio.BrokenResourceError:
                data = b""
            self._ended = not data
            if frames := self._splitter.feed(bytes(data)) if data else self._splitter.finish():
                return frames
        return ()

    async def send(self, frames: Sequence[bytes]) -> None:
        await self._sink.send_all(b"\n".join([*frames, b""]))

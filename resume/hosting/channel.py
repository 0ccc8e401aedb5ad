"""Calling another process: one line of JSON each way, with a deadline."""

import json
import select
import socket
import time
from contextlib import suppress
from typing import Any

_REPLIES = (b'{"result"', b'{"fault"')


class Channel:
    """Hand `far_end` to the other process before the first call, as `Group.start(channel=...)` does.

    A reply is an object whose first key is `result` or `fault`. Any other line is skipped, since a wrapper script or
    a library may print too. After a call has failed, close the channel: a late reply would answer the next call.
    """

    def __init__(self) -> None:
        self._socket, self.far_end = socket.socketpair()
        self._unread = b""

    def call(self, request: object, limit: float) -> Any:
        """The reply. Raises `TimeoutError` after `limit` seconds, and `EOFError` if the other side has gone."""
        self.far_end.close()  # while we hold a copy, the death of the other process would not show
        deadline = time.monotonic() + limit
        try:
            self._socket.settimeout(limit)
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            while not (line := self._read_line(deadline)).startswith(_REPLIES):
                pass
        except TimeoutError:
            raise
        except OSError:
            raise EOFError from None
        return json.loads(line)

    def hung_up(self, patience: float = 0) -> bool:
        """Whether either side has closed the channel, or the other side does so within `patience` seconds."""
        if (fd := self._socket.fileno()) < 0:
            return True
        poll = select.poll()
        poll.register(fd, select.POLLHUP)
        return bool(poll.poll(patience * 1000))

    def close(self, patience: float = 0) -> None:
        """Let the other process see the end of its input, and give it `patience` seconds to hang up."""
        self.far_end.close()
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
            self.hung_up(patience)

    def _read_line(self, deadline: float) -> bytes:
        while b"\n" not in self._unread:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._socket.settimeout(left)
            if not (data := self._socket.recv(1 << 20)):
                raise EOFError
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return line

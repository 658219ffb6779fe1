"""Messages between Matcha and the keeper: lines of JSON, some with open files beside them."""

import json
import os
import socket
from collections.abc import Sequence
from typing import Any


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.descriptors: list[int] = []
        """Those received so far, in order."""
        self._unfinished = b""

    def send(self, *message: object, descriptors: Sequence[int] = ()) -> None:
        line = json.dumps(message).encode() + b"\n"
        sent = socket.send_fds(self.connection, [line], descriptors) if descriptors else 0
        if sent < len(line):
            self.connection.sendall(line[sent:])

    def receive(self) -> list[list[Any]]:
        """The messages that one read completes. Raises EOFError once the other side has gone."""
        try:
            data, descriptors, _, _ = socket.recv_fds(self.connection, 1 << 16, 4)
        except ConnectionError:
            raise EOFError from None
        if not data:
            raise EOFError
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self.descriptors += descriptors
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        return [json.loads(line) for line in lines]

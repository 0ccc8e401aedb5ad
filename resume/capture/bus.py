"""The accessibility bus: D-Bus calls sent in batches, each batch with a time limit."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from jeepney import DBusAddress, HeaderFields, Message, MessageType, new_method_call  # type: ignore[import-untyped]
from jeepney.io.blocking import open_dbus_connection  # type: ignore[import-untyped]

from resume.capture.x11 import XServer
from resume.errors import Broken

_BATCH = 100
"""A bus lets a connection have only so many calls awaiting a reply; the default is 128."""


class Node(NamedTuple):
    owner: str
    path: str


DAEMON = Node("org.freedesktop.DBus", "/org/freedesktop/DBus")


def method(node: Node, name: str, signature: str | None = None, *arguments: Any) -> Message:
    """A call such as `Text.GetText`. An interface with no dot in it is one of AT-SPI's."""
    interface, _, member = name.rpartition(".")
    address = DBusAddress(node.path, node.owner, interface if "." in interface else f"org.a11y.atspi.{interface}")
    return new_method_call(address, member, signature, arguments)


def attribute(node: Node, name: str) -> Message:
    interface, _, member = name.partition(".")
    return method(node, "org.freedesktop.DBus.Properties.Get", "ss", f"org.a11y.atspi.{interface}", member)


class Bus:
    def __init__(self, address: str, patience: float) -> None:
        """`patience` is how many seconds an application may take to answer."""
        self.patience = patience
        self._signals: list[Message] = []
        try:
            self._connection = open_dbus_connection(address, auth_timeout=patience)
        except (OSError, ValueError, RuntimeError, KeyError) as error:
            raise Broken(f"cannot reach the D-Bus at {address} ({error})") from None
        self._connection.sock.settimeout(patience)

    def ask(self, calls: Sequence[Message]) -> list[Any]:
        """The first value of each reply, or None where the call failed, as it does on a widget that has gone."""
        try:
            return [value for at in range(0, len(calls), _BATCH) for value in self._exchange(calls[at : at + _BATCH])]
        except TimeoutError:
            raise Broken(f"an application did not answer within {self.patience:g} seconds") from None
        except OSError as error:
            raise Broken(f"the accessibility bus failed: {error}") from None

    def signals(self) -> list[Message]:
        """The signals that have come since the last call."""
        self.ask([method(DAEMON, "org.freedesktop.DBus.GetId")])
        signals, self._signals = self._signals, []
        return signals

    def close(self) -> None:
        self._connection.close()

    def _exchange(self, calls: Sequence[Message]) -> list[Any]:
        serials = [next(self._connection.outgoing_serial) for _ in calls]
        self._connection.sock.sendall(b"".join(c.serialise(serial=s) for c, s in zip(calls, serials, strict=True)))
        waiting, values = set(serials), {}
        while waiting:
            reply = self._connection.receive(timeout=self.patience)
            serial = reply.header.fields.get(HeaderFields.reply_serial)
            if reply.header.message_type == MessageType.signal:
                self._signals.append(reply)
            elif reply.header.message_type == MessageType.method_return and reply.body:
                variant = reply.header.fields[HeaderFields.signature] == "v"
                values[serial] = reply.body[0][1] if variant else reply.body[0]
            waiting.discard(serial)
        return [values.get(serial) for serial in serials]


def address_for(server: XServer) -> str | None:
    """The accessibility bus's address. The display is asked first, since our variables may describe another desktop."""
    if address := server.text(server.root, "AT_SPI_BUS") or os.environ.get("AT_SPI_BUS_ADDRESS"):
        return address
    if session := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        with suppress(Broken), closing(Bus(session, patience=5)) as bus:
            [address] = bus.ask([method(Node("org.a11y.Bus", "/org/a11y/bus"), "org.a11y.Bus.GetAddress")])
    return address or None

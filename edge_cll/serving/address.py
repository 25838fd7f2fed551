"""Where a server listens."""

import errno
import ipaddress
import os
import socket
from dataclasses import dataclass
from typing import Any

from edge_cll.errors import InputError
from edge_cll.wording import quoted


@dataclass(frozen=True)
class Address:
    """An IP address and a port, in the `place` that sockets of this `family` take."""

    family: socket.AddressFamily
    place: tuple[Any, ...]

    @staticmethod
    def find(host: str, port: int) -> "Address":
        """Return the address of a host's name or number, in IPv4 if it has both kinds."""
        try:
            found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise InputError(
                f"{quoted(host)} is no address; give --host one such as 127.0.0.1, ::1 or "
                "0.0.0.0, and the port with --port"
            ) from None
        family, *_, place = min(found, key=lambda each: each[0] != socket.AF_INET)
        return Address(family, place)

    @property
    def is_loopback(self) -> bool:
        """Whether only this machine can reach it."""
        return ipaddress.ip_address(self.place[0]).is_loopback

    def listen(self) -> socket.socket:
        """Return a listening socket. On `::` it takes IPv4 too, where the system can."""
        both = self.place[0] == "::" and socket.has_dualstack_ipv6()
        try:
            return socket.create_server(self.place, family=self.family, dualstack_ipv6=both)
        except OSError as error:
            refuse_busy_port(error, self.place[1])
            raise InputError(
                f"cannot listen on {self}: {os.strerror(error.errno or 0)}; give --host an "
                "address of this machine, and --port a number above 1023"
            ) from error

    def __str__(self) -> str:
        host, port = self.place[:2]
        return f"[{host}]:{port}" if self.family == socket.AF_INET6 else f"{host}:{port}"


def refuse_busy_port(error: OSError, port: int) -> None:
    """Raise an `InputError` if a socket could not listen because another program has its port."""
    if error.errno == errno.EADDRINUSE:
        raise InputError(
            f"port {port} is in use, perhaps by another edge-cll; stop that program, or "
            "choose another port with --port"
        ) from error

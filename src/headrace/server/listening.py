"""Where and how the server listens."""

import socket
import ssl
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from ipaddress import ip_network
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import uvicorn

from headrace.api import RunError, UsageError
from headrace.operations.client import is_loopback, is_url
from headrace.operations.home import Home
from headrace.operations.people import tickets, users
from headrace.operations.people.roles import Role
from headrace.server.app import create_app
from headrace.server.gate import LOOPBACK_NAMES

_CLOSING_SECONDS = 3


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None
    proxies: Sequence[str] = ()
    """The addresses whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""
    url: str | None = None

    def __post_init__(self) -> None:
        if self.key and not self.certificate:
            raise UsageError("Give --tls-cert with --tls-key.")
        if not (self.is_loopback or self.certificate or self.proxies):
            raise UsageError(
                f"On {self.host}, passwords would cross the network unencrypted. Give --tls-cert "
                "and --tls-key, or name a proxy that does TLS with --proxy and --url."
            )
        try:
            for proxy in self.proxies:
                ip_network(proxy)
        except ValueError:
            raise UsageError("Give --proxy as an IP address, or as 10.0.0.0/8.") from None
        if self.proxies and not (self.url or "").startswith("https://"):
            raise UsageError("Behind a proxy, give the address that people use: --url https://...")
        if self.url and not (is_url(self.url) and self._url_host):
            raise UsageError("Give --url as https://HOST or https://HOST:PORT.")
        if self.certificate:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.certificate, self.key)
            except OSError as error:
                raise UsageError(f"Cannot use the TLS certificate and key: {error}") from None

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def _url_host(self) -> str:
        with suppress(ValueError):
            return urlsplit(self.url or "").hostname or ""
        return ""

    @property
    def host_names(self) -> list[str] | None:
        """With TLS, the certificate already refuses a name that is not the server's."""
        if self.certificate and not self.url:
            return None
        return list(filter(None, [*LOOPBACK_NAMES, self.host, self._url_host]))

    def address(self, port: int) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        return self.url or f"{'https' if self.certificate else 'http'}://{place}"

    def bind(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family, backlog=2048)
        except OSError as error:
            cause = f"Cannot listen on {self.host}:{self.port}: {error.strerror}."
            raise RunError(f"{cause} Choose another with --port.") from None
        # Or a reply's body would wait 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def serve(
    home: Home, listening: Listening, say: Callable[[str], None], opens_browser: bool = False
) -> None:
    """Answer requests until a signal ends it."""
    with home.claimed(), closing(listening.bind()) as listener:
        config = uvicorn.Config(
            create_app(home, listening.host_names),
            ssl_certfile=listening.certificate,
            ssl_keyfile=listening.key,
            proxy_headers=bool(listening.proxies),
            forwarded_allow_ips=list(listening.proxies),
            log_level="warning",
            server_header=False,
            lifespan="on",
            ws="none",
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        home.address = address = listening.address(listener.getsockname()[1])
        admin = users.first_admin(home)
        say(f"Serving {home.folder} at {address}")
        # A team's log is read by more people than its admins.
        has_password = any(u.has_password and u.role is Role.ADMIN for u in users.listing(home))
        is_private = listening.is_loopback and not listening.proxies
        if not has_password or is_private:
            say(f"Sign in once as {admin.name}: {tickets.link(home, admin, address)}")
        if opens_browser:
            # A link of its own leaves the printed one unspent. Some browsers hold their caller.
            link = tickets.further_link(home, admin, address) if is_private else address
            Thread(target=webbrowser.open, args=[link], daemon=True).start()
        uvicorn.Server(config).run([listener])

"""Keeps other web pages away: by their Origin, and by a Host that they have pointed here."""

import ipaddress
import socket
from functools import lru_cache

from starlette.types import Scope

from hardware_guard_ros.config import Http
from hardware_guard_ros.errors import Refusal, quoted


class Origins:
    def __init__(self, http: Http) -> None:
        own = socket.gethostname()
        self._names = {
            name.lower() for name in ("localhost", http.host, own, f"{own}.local", *http.names)
        }
        self._is_ours = lru_cache(32)(self._known)

    def refusal(self, scope: Scope) -> Refusal | None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        # The scheme is left out of it: a proxy in front may speak another.
        if origin and origin.partition("://")[2] != host:
            return Refusal("forbidden", f"A page from {quoted(origin)} may not call the gateway.")
        # A page always sends its Origin with a POST, so a stop without one is from no page.
        if not self._is_ours(host) and (origin or scope["path"] != "/v1/stop"):
            return Refusal(
                "forbidden", f"Host {quoted(host)} is not the gateway's. Add it to http.names."
            )
        return None

    def _known(self, host: str) -> bool:
        """Only a name can be pointed here by someone else, so any address will do."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._names
        return True

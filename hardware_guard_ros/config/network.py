"""The keys that say where the gateway listens, and where it ships its audit."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from hardware_guard_ros.config.base import (
    File,
    Section,
)
from hardware_guard_ros.errors import quoted


class Tls(Section):
    cert: File = Field(description="The certificate chain, as PEM.")
    key: File = Field(description="Its private key, as PEM.")


class Http(Section):
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8750, ge=1, le=65535, description="The port for every route.")
    names: list[str] = Field(
        [], description="More names by which it is reached. Addresses and its host name always are."
    )
    tls: Tls | None = Field(None, description="Needed for any address but loopback.")

    @model_validator(mode="after")
    def _private(self) -> "Http":
        if self.tls is None and not is_loopback(self.host):
            raise ValueError(
                f"host {quoted(self.host)} would send passwords and tokens in the clear: "
                "set http.tls, or listen on 127.0.0.1"
            )
        return self

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        host = f"[{host}]" if ":" in host else host
        return f"{'https' if self.tls else 'http'}://{host}:{self.port}"


def _store_url(url: str) -> str:
    """No message quotes it, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", url):
        raise ValueError("give a URL in ASCII, such as https://store.example/cell-1")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("a user, password, query or fragment is refused: use audit.token_env")
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise ValueError("http would send the records in the clear: use https, or 127.0.0.1")
    return url


def _variable(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError("give the name of an environment variable, not the token")
    return name


class Audit(Section):
    ship_to: Annotated[str, AfterValidator(_store_url)] | None = Field(
        None, description="The URL of a [store](audit.md#shipping). `https`, unless on loopback."
    )
    token_env: Annotated[str, AfterValidator(_variable)] | None = Field(
        None, description="The variable that holds the store's bearer token."
    )
    ca: File | None = Field(
        None, description="The certificates to trust for it, as PEM. Left out: the system's."
    )

    @model_validator(mode="after")
    def _has_a_store(self) -> "Audit":
        if (self.token_env or self.ca) and not self.ship_to:
            raise ValueError("token_env and ca need ship_to")
        return self


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

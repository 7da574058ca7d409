"""The HTTP side of shipping. Only a gateway that ships imports this, and with it httpx."""

import os
import re
import ssl

import httpx

from hardware_guard_ros.audit.shipper import NotStored, TooLarge
from hardware_guard_ros.config.network import Audit
from hardware_guard_ros.errors import SetupError

TIMEOUT_S = 10.0


class Store:
    def __init__(self, settings: Audit) -> None:
        self.url = settings.ship_to or ""
        headers = {"Content-Type": "application/x-ndjson"}
        if settings.token_env:
            headers["Authorization"] = f"Bearer {_take_token(settings.token_env)}"
        try:
            secure = httpx.URL(self.url).scheme == "https"
            trusted = ssl.create_default_context(cafile=settings.ca) if secure else False
        except (httpx.InvalidURL, UnicodeError) as error:
            raise SetupError("audit.ship_to: its host is not valid") from error
        except OSError as error:
            raise SetupError(f"audit.ca: cannot use {settings.ca}: {error.strerror}") from error
        # A proxy from the environment, or a redirect, would show the token to someone else.
        self._http = httpx.Client(
            headers=headers,
            verify=trusted,
            timeout=TIMEOUT_S,
            trust_env=False,
            follow_redirects=False,
        )

    def post(self, lines: bytes) -> None:
        """No error quotes the answer, since a store may echo the token."""
        try:
            with self._http.stream("POST", self.url, content=lines) as answer:
                next(answer.iter_raw(), None)  # keeps the connection if empty; bounded if not
        except httpx.ConnectError as error:
            raise NotStored(f"cannot connect to the store: {error}") from None
        except httpx.HTTPError as error:
            raise NotStored(f"the store gave no usable answer: {type(error).__name__}") from None
        if not answer.is_success:
            kind = TooLarge if answer.status_code == 413 else NotStored
            raise kind(f"the store answered {answer.status_code}")


def _take_token(variable: str) -> str:
    """Out of the environment, so that no child of the gateway inherits it."""
    token = os.environ.pop(variable, "").strip()
    if not token:
        raise SetupError("audit.token_env: the variable that it names is not set, or is empty")
    if not re.fullmatch(r"[!-~]+", token):
        raise SetupError("audit.token_env: the token has a space, or is not printable ASCII")
    return token

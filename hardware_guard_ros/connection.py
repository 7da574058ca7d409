"""HTTP to a gateway, with its refusals as exceptions."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx

from hardware_guard_ros.errors import Refusal, Unanswered

TIMEOUT_S = 60.0  # wait_for_result answers within 50


class Connection:
    def __init__(self, url: str, token: str | None = None, timeout_s: float = TIMEOUT_S) -> None:
        self.url, self.token = url.rstrip("/"), token
        # The transport is explicit so that no proxy from the environment ever sees a token.
        # Loading certificates takes longer than a stop does, so it is left to https.
        transport = httpx.HTTPTransport(verify=url.lower().startswith("https"))
        self._http = httpx.Client(transport=transport, timeout=timeout_s)

    def close(self) -> None:
        self._http.close()

    def tool(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        body = json.dumps(arguments, default=_plain)  # NaN too: the gateway names its argument
        return self.request("POST", f"/v1/tools/{quote(name, safe='')}", content=body)

    def sign_in(self, name: str, password: str) -> None:
        body = {"name": name, "password": password}
        self.token = self.request("POST", "/v1/operator/login", json=body)["token"]

    def waiting(self) -> list[dict[str, Any]]:
        return list(self.request("GET", "/v1/operator/requests")["requests"])

    def awaits(self, request: dict[str, Any]) -> bool:
        return any(each["request_id"] == request["request_id"] for each in self.waiting())

    def answer(self, request: dict[str, Any], approve: bool) -> dict[str, Any]:
        path = f"/v1/operator/requests/{request['request_id']}/{'approve' if approve else 'deny'}"
        return self.request("POST", path, json={"digest": request["digest"]})

    def request(self, method: str, path: str, **body: Any) -> dict[str, Any]:
        response = self.send(method, path, {}, **body)
        if response.headers.get("content-type") != "application/json" or response.is_error:
            raise Unanswered(f"{self.url} answered {response.status_code}, not as a gateway does")
        return dict(response.json())

    def send(self, method: str, path: str, headers: dict[str, str], **body: Any) -> httpx.Response:
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            response = self._http.request(method, self.url + path, headers=headers | bearer, **body)
        except (httpx.LocalProtocolError, UnicodeError):  # their text would quote it
            raise Refusal("unauthorized", "The token holds characters that no token has.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unanswered(f"no answer from the gateway at {self.url}: {error}") from error
        if response.headers.get("content-type") == "application/problem+json":
            problem = response.json()
            raise Refusal(problem["code"], problem["detail"], problem["audit_seq"])
        return response


def _plain(value: Any) -> Any:
    """numpy's arrays and numbers, and mappings and sequences of other types."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)

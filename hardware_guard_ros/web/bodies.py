"""What the operator's routes take."""

from typing import Literal

from pydantic import BaseModel, Field

from hardware_guard_ros.tools.parsing import Arguments, Name, Words


class Login(Arguments):
    name: Name | None = None
    password: Words | None = None
    code: Name | None = Field(None, description="From a one-time link, in place of the other two.")


class Approval(Arguments):
    digest: Name = Field(description="Of the request, as the operator saw it.")


class FeedQuery(BaseModel, extra="forbid"):
    before: int | None = Field(None, ge=1, le=10**12, description="Default: the newest.")
    after: int = Field(0, ge=0)
    show: Literal["all", "actions", "refusals", "stops"] = "all"
    find: str = Field("", max_length=100, description="Text in its who, tool, request or detail.")


class OperatorReset(Arguments):
    stop_id: Name = Field(description="Of the stop that the operator saw.")

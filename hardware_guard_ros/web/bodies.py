"""What the operator's routes take."""

from pydantic import Field

from hardware_guard_ros.tools.parsing import Arguments, Name, Words


class Login(Arguments):
    name: Name
    password: Words


class Approval(Arguments):
    digest: Name = Field(description="Of the request, as the operator saw it.")


class OperatorReset(Arguments):
    stop_id: Name = Field(description="Of the stop that the operator saw.")

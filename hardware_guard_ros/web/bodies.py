"""What the operator's routes take."""

from pydantic import Field

from hardware_guard_ros.tools.arguments import Name, Words
from hardware_guard_ros.tools.parsing import Arguments


class Login(Arguments):
    name: Name
    password: Words


class Approval(Arguments):
    digest: Name = Field(description="Of the request, as the operator saw it.")


class OperatorReset(Arguments):
    stop_id: Name = Field(description="Of the stop that the operator saw.")

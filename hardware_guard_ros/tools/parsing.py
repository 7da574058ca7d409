"""Reads arguments strictly. The one allowance: a string that holds exactly the JSON expected."""

from functools import partial
from typing import Annotated, Any, TypeVar

import jiter
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from hardware_guard_ros.config import problems
from hardware_guard_ros.errors import Refusal, choices, quoted
from hardware_guard_ros.tools import sizing

MAX_BODY_BYTES = 64 << 10
MAX_TRAJECTORY_BYTES = 9 << 20
MAX_KEYS = 100
MAX_PROBLEMS = 5
# With its cache of strings, a million distinct ones take four times as long.
_strict = partial(jiter.from_json, catch_duplicate_keys=True, cache_mode="none")


def read_json(body: bytes) -> Any:
    """NaN is let through so that the error can name its argument. A repeated key is not."""
    sizing.check(body)
    try:
        return _strict(body or b"{}", allow_inf_nan=True)
    except ValueError as error:
        raise Refusal("invalid_arguments", f"The body is not valid JSON: {error!s:.200}") from error


def unwrapped(value: object, kinds: tuple[type, ...]) -> object:
    if isinstance(value, str):
        try:
            sizing.check(text := value.encode())
            inner = _strict(text)
        except ValueError as error:
            if "duplicate key" in str(error):
                raise
        else:
            return inner if type(inner) in kinds else value
    return value


def few_keys(value: object) -> object:
    """pydantic counts a map's keys only after it has made an error of each."""
    if isinstance(value, dict) and len(value) > MAX_KEYS:
        raise ValueError(f"a map may have at most {MAX_KEYS} keys")
    return value


def holding(*kinds: type) -> BeforeValidator:
    return BeforeValidator(lambda value: few_keys(unwrapped(value, kinds)))


A_NUMBER, A_LIST, A_MAP = holding(int, float), holding(list), holding(dict)
Number = Annotated[float, A_NUMBER]
Flag = Annotated[bool, holding(bool)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Words = Annotated[str, Field(max_length=1000)]
Positive = Annotated[float, Field(gt=0), A_NUMBER]
Share = Annotated[float, Field(gt=0, le=1), A_NUMBER]
Names = Annotated[list[Name], Field(max_length=100), A_LIST]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known(cls, given: object) -> object:
        if not isinstance(given, dict):
            raise ValueError("expected a JSON object of named arguments")
        known = cls.model_fields
        for key in given:
            if key not in known:
                raise ValueError(f"unknown argument {quoted(key)}: {choices(key, known)}")
        return given


Parsed = TypeVar("Parsed", bound=Arguments)


def parse(kind: type[Parsed], given: object) -> Parsed:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        found = [line[:400] for line in problems(error, MAX_PROBLEMS)]
        raise Refusal("invalid_arguments", "; ".join(found)) from error

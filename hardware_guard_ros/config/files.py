"""The one place that reads the files which people write."""

import io
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError

from hardware_guard_ros.config.network import Http
from hardware_guard_ros.config.schema import Config
from hardware_guard_ros.errors import SetupError, quoted

MAX_CONFIG_BYTES = 1 << 20
MAX_DEPTH = 16
MAX_VALUES = 1 << 20
_UNION_TAGS = ("<list>", "<dict>", "<str>", "<ros>", "<mcp>")
_PLAINER = {
    "model_type": "Input should be a valid dictionary",
    "path_type": "Input should be a path",
}


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:  # the size that a pipe or a device reports is zero
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise SetupError(f"{path} is larger than the limit of {max_bytes >> 20} MiB")
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except OSError as error:
        raise SetupError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_yaml(path: Path, how: Callable[[YAML, str], object] = YAML.load) -> object:
    """YAML 1.2: `1e-3` is a number, `no` is not a boolean, and a repeated key is an error."""
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    text = read_text(path, MAX_CONFIG_BYTES)
    try:
        given = how(yaml, text)
    except MaxDepthExceededError as error:
        raise SetupError(f"{path} is nested too deeply: the limit is {MAX_DEPTH}") from error
    except Exception as error:  # over a bad tag or key, the parser raises errors of any kind
        cause = (
            str(error)
            .partition("\nTo suppress")[0]
            .replace('in "<unicode string>", ', "at ")
            .strip()
        )
        raise SetupError(f"{path} is not valid YAML: {cause}") from error
    if not _bounded(given):
        raise SetupError(f"{path} has aliases that expand to over {MAX_VALUES} values")
    return given


def _bounded(given: object) -> bool:
    values = [given]
    for value in values:
        if isinstance(value, dict | list | tuple):
            values.extend(value.values() if isinstance(value, dict) else value)
        if len(values) > MAX_VALUES:
            return False
    return True


def problems(error: ValidationError, most: int | None = None) -> list[str]:
    """One line for each problem: where, what, and the value given."""
    lines = []
    for found in error.errors(include_url=False)[:most]:
        where = ".".join(str(part) for part in found["loc"] if part not in _UNION_TAGS)
        what = found["msg"].removeprefix("Value error, ")
        what = _PLAINER.get(found["type"], what).replace(" after validation", "")
        if found["type"] != "value_error" and isinstance(found["input"], str | int | float | None):
            what += f", not {quoted(found['input'])}"
        lines.append(f"{where}: {what}" if where else what)
    return lines


def address(path: Path) -> str:
    """From the `http` section alone: a mistake elsewhere must not keep a stop from being sent."""
    given = read_yaml(path)
    try:
        http = given.get("http") if isinstance(given, dict) else None
        return Http.model_validate(http or {}, context=path.parent).url
    except ValidationError as error:
        raise SetupError(f"{path}: http: {'; '.join(problems(error))}") from error


def load(path: Path) -> Config:
    try:
        return Config.model_validate(read_yaml(path), context=path.parent)
    except ValidationError as error:
        raise SetupError("\n  ".join([f"{path} has problems:", *problems(error)])) from error

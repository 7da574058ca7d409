"""The keys of the config's `tools` section."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag, model_validator

from hardware_guard_ros.config.base import Name, Positive, RosName, Section, TypeName

ToolClass = Literal["read", "plan", "stop", "motion"]
Patterns = list[Annotated[str, Field(min_length=1)]]


class Device(Section):
    """What the two kinds of source that can move something share."""

    device: Name | None = Field(None, description="What a motion locks. Default: the entry's name.")
    moves_arms: bool = Field(False, description="It locks every arm, and its path is unchecked.")
    halt: RosName | None = Field(None, description="A `std_srvs/Trigger` service that halts it.")
    timeout_s: Positive = Field(30.0, le=1800, description="A motion that takes longer is a stop.")


class RosTool(Device):
    risk: ToolClass = Field(alias="class", description="`read`, `plan`, `stop` or `motion`.")
    description: str = Field(min_length=1, max_length=1000, description="For the model.")
    type: TypeName = Field(description="Such as `std_srvs/SetBool`.")
    topic: RosName | None = Field(None, description="To read one message from.")
    service: RosName | None = Field(None, description="To call.")
    action: RosName | None = Field(None, description="To send a goal to. It is always motion.")

    @model_validator(mode="after")
    def _coherent(self) -> "RosTool":
        if sum(name is not None for name in (self.topic, self.service, self.action)) != 1:
            raise ValueError("give one of topic, service, action and mcp")
        if self.topic and (self.risk != "read" or self.moves_arms or self.halt):
            raise ValueError("a topic can only be read: its class is read, and it moves nothing")
        if self.moves_arms and not (self.action or (self.halt and self.risk == "motion")):
            raise ValueError("to move the arms it must be an action, or class motion with a halt")
        return self


class McpServer(Device):
    mcp: (
        Annotated[str, Field(pattern=r"^https?://")] | Annotated[list[str], Field(min_length=1)]
    ) = Field(description="A URL, or a command and its arguments for stdio.")
    classes: dict[ToolClass, Patterns] = Field(
        description="Class → name patterns, such as `get_*`. A tool that matches none is refused."
    )
    stop_tool: str | None = Field(None, description="Called at every stop. Needed with motion.")
    dry_run: Patterns = Field([], description="Tools that only plan unless their `apply` is true.")
    token_env: str | None = Field(None, description="The variable that holds its bearer token.")

    @model_validator(mode="after")
    def _can_be_stopped(self) -> "McpServer":
        if self.classes.get("motion") and not self.stop_tool:
            raise ValueError("a server with motion tools needs a stop_tool")
        if self.moves_arms and not self.halt:
            raise ValueError(
                "to move the arms it needs a halt service, which the sentinel can call"
            )
        return self


Source = Annotated[
    Annotated[RosTool, Tag("<ros>")] | Annotated[McpServer, Tag("<mcp>")],
    Discriminator(
        lambda given: (
            "<mcp>"
            if isinstance(given, McpServer) or (isinstance(given, dict) and "mcp" in given)
            else "<ros>"
        )
    ),
]

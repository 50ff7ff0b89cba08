"""What the agent reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypedDict


@dataclass(frozen=True)
class Received:
    """A request or notification from the client."""

    launch: int
    """The agent process that got it, from 1."""
    call: int
    held: bool
    method: str
    params: Any
    session: str | None
    text: str
    """A prompt's text."""
    message: dict[str, Any]
    """The whole frame."""


@dataclass(frozen=True)
class Ran:
    """What came of some steps."""

    answers: list[dict[str, Any]]
    """The client's whole response to each request that the steps waited for."""
    values: dict[str, Any]
    """What steps have kept with `as`."""
    interrupted: bool
    """The turn ended early, as by a cancel, so some steps were skipped."""


@dataclass(frozen=True)
class Launch:
    """An agent process."""

    launch: int
    pid: int
    argv: list[str]
    cwd: str
    env: dict[str, str | None]
    """The variables that the option `env` names."""


class Finding(TypedDict):
    """A rule that the client broke."""

    rule: str
    level: Literal["must", "resilience", "should"]
    message: str


_Line = TypedDict("_Line", {"from": Literal["client", "agent"], "ms": float, "chunk": int, "text": str})


class Frame(_Line, total=False):
    """A line that was exchanged. The frames of one write share a `chunk`. Only a JSON object has a `message`."""

    message: dict[str, Any]

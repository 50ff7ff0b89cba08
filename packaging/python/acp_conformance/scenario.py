"""The types of a scenario, such as `Step`, `Handler` and `Scenario`. Type checkers read them from `scenario.pyi`."""

from typing import Any


def __getattr__(name: str) -> object:
    if not name[0].isupper():
        raise AttributeError(name)
    return Any

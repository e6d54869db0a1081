"""Turns a call into a command line, and the data in memory that it names."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, TypeVar

from . import _frames, _native
from ._progress import Display

Found = TypeVar("Found")
Content = _native.Index | tuple[str | None, bytes]


class InMemory:
    """One of this package's objects that can stand for a file."""

    def _content(self) -> Content:
        raise NotImplementedError


class Command:
    def __init__(self, verb: str, keywords: Mapping[str, Any]) -> None:
        self._flags = [verb]
        self._inputs: list[str] = []
        self._contents: dict[str, Content] = {}
        self._shows_progress = keywords.get("progress")
        for keyword, value in keywords.items():
            if keyword != "progress":
                self._add_flag(keyword, "none" if keyword == "model" and value is None else value)

    def _add_flag(self, keyword: str, value: Any) -> None:
        # `class_` and `with_` avoid Python's own words.
        flag = "--" + keyword.rstrip("_").replace("_", "-")
        if isinstance(value, bool) or value is None:
            self._flags += [flag] if value else []
        elif isinstance(value, Mapping):
            self._flags += [f"{flag}={key}={item}" for key, item in value.items()]
        elif keyword == "graphs":
            source, target = value
            self._flags += [flag, self._location(source, "source"), self._location(target, "target")]
        elif isinstance(value, list | tuple | set):
            for item in value:
                self._add_flag(keyword, item)
        else:
            self._flags.append(f"{flag}={value if isinstance(value, int | float) else self._location(value, keyword)}")

    def add_input(self, value: Any, role: str) -> None:
        if isinstance(value, list | tuple) and value and role in ("source", "target"):
            self._add_flag(f"{role}_also", value[1:])
            value = value[0]
        self._inputs.append(self._location(value, role))

    def _location(self, value: Any, role: str) -> str:
        if isinstance(value, str | os.PathLike):
            return os.path.expanduser(value)
        name = f"{role} {'frame' if _frames.is_frame(value) else 'in memory'}"
        name += f" {len(self._contents) + 1}" if name in self._contents else ""
        if isinstance(value, InMemory):
            self._contents[name] = value._content()
        elif _frames.is_frame(value):
            self._contents[name] = (None, _frames.to_csv(_frames.to_table(value), name))
        elif _frames.is_of(value, "rdflib") and hasattr(value, "serialize"):
            syntax, extension = ("nquads", "nq") if hasattr(value, "quads") else ("nt", "nt")
            self._contents[name] = (extension, value.serialize(format=syntax, encoding="utf-8"))
        else:
            raise TypeError(
                f"{role} must be a path, a URL, a data frame or an rdflib graph, not {type(value).__name__}"
            )
        return name

    def run(self, function: Callable[[list[str], dict[str, Content], Display], Found]) -> Found:
        with closing(Display(self._shows_progress)) as display:
            return function([*self._flags, "--", *self._inputs], self._contents, display)

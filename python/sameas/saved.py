"""What can be saved, and used again by this package or by the command."""

import json
import os

from . import _native
from ._command import Content, InMemory

Path = str | os.PathLike[str]


class Index(InMemory):
    """A graph that is ready to be searched. It stands wherever a graph does. `sameas.index` makes one."""

    def __init__(self, native: _native.Index) -> None:
        self._native = native

    @classmethod
    def load(cls, path: Path) -> "Index":
        """Opens a saved index. Only what a job needs is read."""
        return cls(_native.open_index(os.path.expanduser(path)))

    def save(self, path: Path) -> None:
        """The name must end in `.index`."""
        self._native.save(os.path.expanduser(path))

    def _content(self) -> Content:
        return self._native

    def __repr__(self) -> str:
        return f"<sameas.Index of {self._native.triples:,} triples and {self._native.entities:,} entities>"


class Matcher(InMemory):
    """What a run learnt, for the keyword `matcher`. It holds no data but the IRIs of properties and classes."""

    def __init__(self, text: str) -> None:
        self._json = text

    @classmethod
    def load(cls, path: Path) -> "Matcher":
        return cls(_native.read_matcher(os.path.expanduser(path)))

    def save(self, path: Path) -> None:
        _native.write_matcher(self._json, os.path.expanduser(path))

    def _content(self) -> Content:
        return "json", self._json.encode()

    def __repr__(self) -> str:
        return f"<sameas.Matcher of {len(json.loads(self._json)['fields'])} fields>"

"""Finds the entities that two graphs or tables have in common, with no rules, labels or tuning.

A graph is a path, the URL of a file or a SPARQL endpoint, an rdflib graph, a pandas, polars or Arrow frame, or an `Index`.

Keywords are the flags of the `sameas` command, with `_` for `-`. A list repeats a flag, and a dict gives one that takes
`NAME=VALUE`. `model=None` does without the language model, which is otherwise downloaded on first need. `progress`
shows or hides the progress, which by default appears in terminals and notebooks.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._command import Command
from .errors import Error, InputError, ModelError, RemoteError, UsageError
from .results import Clusters, Links, Matches, Report, Result, Verdicts
from .saved import Index, Matcher

__all__ = [
    "Clusters",
    "Error",
    "Index",
    "InputError",
    "Links",
    "Matcher",
    "Matches",
    "ModelError",
    "RemoteError",
    "Report",
    "Result",
    "UsageError",
    "Verdicts",
    "check",
    "cluster",
    "dedupe",
    "evaluate",
    "index",
    "link",
    "match",
]


def _command(verb: str, inputs: Mapping[str, Any], keywords: Mapping[str, Any]) -> Command:
    command = Command(verb, keywords)
    for role, value in inputs.items():
        command.add_input(value, role)
    return command


def link(source: Any, target: Any, **keywords: Any) -> Links:
    """Links the entities of two graphs. A list of files is one graph."""
    return Links("link", _command("link", {"source": source, "target": target}, keywords).run(_native.link))


def check(source: Any, target: Any, links: Any = None, **keywords: Any) -> Verdicts:
    """Judges links: a result, a file, a frame or a store's address. By default they are those that the graphs state."""
    inputs = {"source": source, "target": target} | ({} if links is None else {"links": links})
    return Verdicts("check", _command("check", inputs, keywords).run(_native.check))


def match(sheet: Any, target: Any, **keywords: Any) -> Matches:
    """Looks up the rows of a frame or a spreadsheet. `column` names the one to match, and `bring` what to add."""
    return Matches(_command("match", {"sheet": sheet, "target": target}, keywords).run(_native.look_up), sheet)


def dedupe(graph: Any, **keywords: Any) -> Clusters:
    """Finds the duplicates within one graph."""
    return Clusters("dedupe", _command("dedupe", {"source": graph}, keywords).run(_native.link))


def cluster(*graphs: Any, **keywords: Any) -> Clusters:
    """Links any number of graphs into clusters. They may also come as one list."""
    listed: Sequence[Any] = graphs[0] if len(graphs) == 1 and isinstance(graphs[0], list | tuple) else graphs
    inputs = {f"graph {number}": graph for number, graph in enumerate(listed, 1)}
    return Clusters("cluster", _command("cluster", inputs, keywords).run(_native.link))


def index(graph: Any, **keywords: Any) -> Index:
    """Makes a graph ready to be searched, so that each `match` against it is quick."""
    # The command must name an output, to which nothing is written here.
    return Index(_command("index", {"target": graph}, {"output": "-", **keywords}).run(_native.index))


def evaluate(links: Any, reference: Any, **keywords: Any) -> Report:
    """Scores links against the right ones. Each is a result, a link file, or a frame with `source` and `target`."""
    return Report(*_command("eval", {"links": links, "reference": reference}, keywords).run(_native.evaluate))

"""What a run found."""

import html
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from . import _frames, _native
from ._command import Command, Content, InMemory
from .saved import Matcher, Path

TEXT = pa.string()
LINKS = pa.schema(
    {"source": TEXT, "target": TEXT, "confidence": pa.float64()}
    | dict.fromkeys(["source_label", "target_label", "source_id", "target_id"], TEXT)
)
MEMBERS = pa.schema(
    {"cluster": pa.int64(), "graph": TEXT, "iri": TEXT, "label": TEXT, "confidence": pa.float64(), "id": TEXT}
)
# The keywords of `write`. Any other would have to be given before the work is done.
OUTPUT_KEYWORDS = {
    *("format", "predicate", "report", "void", "broader", "candidates", "clusters", "save_matcher", "prefix"),
    *("mapping_set_id", "license", "creator", "source_version", "target_version", "progress", "threads"),
    *("graph", "protocol", "annotate", "changes"),
}
SHOWN_ROWS = 10


def _html_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        texts = (f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

    # The classes keep a notebook from typesetting what stands between dollar signs.
    body = "".join(line("td", row) for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{line("th", header)}{body}</table>'


class Report(Mapping[str, Any]):
    """A summary, an explanation or an evaluation. It prints as the command does, and holds the keys of its `--json`."""

    def __init__(self, figures: str, text: str) -> None:
        self._figures: dict[str, Any] = json.loads(figures)
        self._text = text.rstrip()

    def __getitem__(self, key: str) -> Any:
        return self._figures[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._figures:
            raise AttributeError(key)
        return self._figures[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._text)}</pre>"


class Result(InMemory):
    """What every run has. It can stand for a link file, as in `seeds` or `evaluate`."""

    _shown_columns: tuple[str, ...] = ()

    def __init__(self, verb: str, run: _native.Run) -> None:
        self._verb, self._run = verb, run
        self.summary = Report(run.figures, run.text)

    def to_arrow(self) -> pa.Table:
        """The links, with the labels of their ends. `source_id` and `target_id` are the ids of a table's rows."""
        return _frames.of_rows(self._run.links(), LINKS)

    def to_pandas(self) -> Any:
        """`to_arrow` as a pandas frame."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """`to_arrow` as a polars frame."""
        import polars

        return polars.from_arrow(self.to_arrow())

    def write(self, path: Path, **keywords: Any) -> None:
        """Writes what `-o` would. The keywords are the other flags for outputs, such as `report` and `predicate`."""
        for keyword in keywords.keys() - OUTPUT_KEYWORDS:
            raise TypeError(f"write takes no keyword {keyword}")
        command = Command(self._verb, {"output": path, **keywords})
        for role in ("source", "target")[: 1 if self._verb == "dedupe" else 2]:
            command.add_input(role, role)
        command.run(lambda arguments, _, display: self._run.write(arguments, display))

    def explain(self, entity: str | int, other: str | int | None = None) -> Report:
        """Why two entities were linked, or why not. Each is an IRI or a row's id. `other` is by default the best candidate."""
        explanations = self.explain_all(entity, other)
        if not explanations:
            raise LookupError(f"{entity} has no candidate: it shares no word, value or neighbour with any other entity")
        return explanations[0]

    def explain_all(self, entity: str | int, other: str | int | None = None) -> list[Report]:
        """Like `explain`, with one explanation for each of the entity's partners."""
        found = self._run.explain(str(entity), None if other is None else str(other))
        return [Report(*explanation) for explanation in found]

    def _content(self) -> Content:
        return None, _frames.to_csv(Result.to_arrow(self).select(["source", "target", "confidence"]), "links")

    def _preview(self) -> pa.Table:
        return self.to_arrow()

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        table = self._preview().select(self._shown_columns)
        rows = (row.values() for row in table.slice(0, SHOWN_ROWS).to_pylist())
        rest = f"<p>and {len(table) - SHOWN_ROWS:,} more</p>" if len(table) > SHOWN_ROWS else ""
        return self.summary._repr_html_() + _html_table(table.column_names, rows) + rest


class Links(Result):
    """The links between two graphs."""

    _shown_columns = ("source_label", "target_label", "confidence")

    def __len__(self) -> int:
        return int(self.summary["links"])

    def matcher(self) -> Matcher:
        return Matcher(self._run.matcher())

    def changes(self) -> Any:
        """A pandas frame with each link that was added, removed or moved since those of the keyword `previous`."""
        return _frames.of_csv(self._run.table()).to_pandas()


class Verdicts(Result):
    """What a check made of each link."""

    _shown_columns = ("status", "source_label", "target_label", "confidence", "reason")

    def to_arrow(self) -> pa.Table:
        """A row for each link, with its `status`, its `reason` and a `suggestion`."""
        return _frames.of_csv(self._run.table())


class Clusters(Result):
    """The entities that are one thing. Its links are every pair within each cluster."""

    _shown_columns = ("cluster", "graph", "label", "confidence")

    def members(self) -> Any:
        """A pandas frame with a row for each entity, and its cluster."""
        return self._preview().to_pandas()

    def _preview(self) -> pa.Table:
        return _frames.of_rows(self._run.members(), MEMBERS)


class Matches(Result):
    """A sheet with an answer beside each row."""

    _shown_columns = ("match_status", "match_label", "match_confidence", "match_reason")

    def __init__(self, run: _native.Run, sheet: Any) -> None:
        super().__init__("match", run)
        self._own = _frames.to_table(sheet) if _frames.is_frame(sheet) else None
        is_pandas = self._own is not None and _frames.is_of(sheet, "pandas")
        self._index = sheet.index if is_pandas else None

    def to_arrow(self) -> pa.Table:
        """The same rows in the same order. A frame's own columns keep their types."""
        header, *rows = self._run.rows()
        columns = []
        for at, name in enumerate(header):
            cells = pa.array([row[at] or None for row in rows], TEXT)
            if name.startswith("match_") and name.endswith("confidence"):
                cells = cells.cast(pa.float64())
            elif self._own is not None and at < self._own.num_columns and not name.startswith("match_"):
                cells = self._own.column(at)
            columns.append(cells)
        return pa.table(columns, names=header)

    def to_pandas(self) -> Any:
        """`to_arrow` as a pandas frame, with the index that the sheet had."""
        frame = super().to_pandas()
        if self._index is None:
            return frame
        return frame.drop(columns=[name for name in self._index.names if name], errors="ignore").set_index(self._index)

    def matcher(self) -> Matcher:
        return Matcher(self._run.matcher())

    def _content(self) -> Content:
        return None, _frames.to_csv(self.to_arrow(), "matches")

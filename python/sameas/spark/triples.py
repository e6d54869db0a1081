"""Reads a graph as triples, each term spelt as in N-Triples."""

import os
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .. import _native
from ..errors import InputError, UsageError
from ..saved import Path
from .workspace import Workspace

TERMS = ("subject", "predicate", "object")


def read_triples(
    workspace: Workspace, graph: DataFrame | Path | list[Path], name: str, lenient: bool
) -> tuple[DataFrame, int]:
    """Also gives the number of broken lines."""
    lines = _lines(workspace, graph, name)
    schema = "subject string, predicate string, object string, scope string, fault string"
    split = lines.mapInArrow(_split, schema).where(F.col("subject").isNotNull() | F.col("fault").isNotNull())
    parsed = workspace.keep(split.select(_scoped("subject"), "predicate", _scoped("object"), "fault"), f"read {name}")
    faults = parsed.where(F.col("fault").isNotNull())
    skipped = faults.count()
    if skipped and not lenient:
        first = faults.agg(F.min("fault")).collect()[0][0]
        raise InputError(f"{first}. Broken lines in the {name}: {skipped}. lenient=True leaves them out")
    return parsed.where(F.col("fault").isNull()).drop("fault"), skipped


def _lines(workspace: Workspace, graph: DataFrame | Path | list[Path], name: str) -> DataFrame:
    if isinstance(graph, DataFrame):
        return _of_frame(graph, name)
    paths = [os.fspath(path).rstrip("/") for path in (graph if isinstance(graph, list) else [graph])]
    lines = workspace.spark.read.text(paths)
    files = [file.lower() for file in lines.inputFiles()]
    if any(file.endswith(".parquet") for file in files):
        return _of_frame(workspace.spark.read.parquet(*paths), name)
    return lines.select(F.col("value").alias("line"), F.col("_metadata.file_path").alias("file"))


def _of_frame(frame: DataFrame, name: str) -> DataFrame:
    """A row whose predicate is in angle brackets holds terms of N-Triples. Any other holds bare IRIs and text."""
    columns = {column.lower(): column for column in frame.columns}
    names = TERMS if "subject" in columns else ("s", "p", "o")
    if not all(term in columns for term in names):
        raise UsageError(f"the {name} needs the columns subject, predicate and object. It has: {', '.join(columns)}")
    subject, predicate, value = (frame[columns[term]].cast("string") for term in names)

    def node(term: Column) -> Column:
        return F.when(term.startswith("_:"), term).otherwise(F.concat(F.lit("<"), term, F.lit(">")))

    # A string of JSON is a literal of N-Triples.
    in_array = F.to_json(F.array(value))
    literal = in_array.substr(F.lit(2), F.length(in_array) - 2)
    bare = F.when(value.rlike(r'^(https?://|urn:|_:)[^\s<>"]+$'), node(value)).otherwise(literal)
    line = F.when(predicate.startswith("<"), F.concat_ws(" ", subject, predicate, value, F.lit(".")))
    line = line.otherwise(F.concat_ws(" ", node(subject), node(predicate), bare, F.lit(".")))
    return frame.where(value.isNotNull()).select(line.alias("line"), F.lit(f"the {name}").alias("file"))


def _split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        lines = batch["line"].to_pylist()
        terms, broken = _native.split_triples(lines)
        faults: list[str | None] = [None] * len(lines)
        for place, message in broken:
            faults[place] = f"{batch['file'][place]}: {message}, in the line {lines[place][:200]}"
        subjects, predicates, objects, messages = (pa.array(column, pa.string()) for column in (*terms, faults))
        has_blank = pc.or_(pc.starts_with(subjects, "_:"), pc.starts_with(objects, "_:"))
        scopes = pc.if_else(has_blank, batch["file"], None)
        yield pa.record_batch([subjects, predicates, objects, scopes, messages], names=[*TERMS, "scope", "fault"])


def _scoped(name: str) -> Column:
    """Blank nodes of different files stay apart."""
    term = F.col(name)
    scoped = F.concat(F.lit("_:"), F.hex(F.xxhash64("scope")), F.lit("x"), F.substring(term, 3, 1 << 20))
    return F.when(term.startswith("_:"), scoped).otherwise(term).alias(name)

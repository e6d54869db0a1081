"""Turns a nested graph into flat records: what lies on a thing's parts is said of the thing itself."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .. import _native
from .triples import TERMS
from .workspace import Workspace, first_of_each

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
TYPE = f"<{RDF}type>"
# The driver learns which nodes are parts from up to this many triples. Of a larger graph it reads a sample.
MAX_STUDIED_TRIPLES = 1_000_000
# The sample starts from this many subjects of each property, and spreads for this many steps.
SEEDS_PER_PROPERTY = 50
SAMPLED_STEPS = 8
MAX_SAMPLED_PER_STEP = 10_000
# A node with more triples than this is a hub. The sample does not spread through it.
MAX_SAMPLED_DEGREE = 200
# A thing reads this many parts in each step, for this many steps. Each cell of a list takes one.
MAX_PARTS = 500
MAX_STEPS = 12


def line() -> Column:
    return F.concat_ws(" ", *TERMS, F.lit("."))


def _is_edge() -> Column:
    return ~F.col("object").startswith('"') & (F.col("predicate") != TYPE)


def _sample(workspace: Workspace, triples: DataFrame) -> tuple[list[str], list[str]]:
    """The IRIs whose surroundings are complete, and the lines of those surroundings."""
    seeds = first_of_each(triples, "predicate", SEEDS_PER_PROPERTY, F.xxhash64("subject"))
    wanted = {row["subject"] for row in seeds.orderBy(F.xxhash64("subject")).limit(MAX_SAMPLED_PER_STEP).collect()}
    ends = triples.withColumn("node", F.col("subject"))
    ends = ends.unionByName(triples.where(_is_edge()).withColumn("node", F.col("object")))
    fetched: set[str] = set()
    lines: set[str] = set()
    neighbours: dict[str, set[str]] = {}
    for _ in range(SAMPLED_STEPS):
        nodes = workspace.spark.createDataFrame([(node,) for node in wanted], "node string")
        touching = first_of_each(
            ends.join(F.broadcast(nodes), "node"), "node", MAX_SAMPLED_DEGREE + 1, F.xxhash64(line())
        )
        by_node = defaultdict(list)
        for row in touching.select(
            "node", "subject", "object", _is_edge().alias("is_edge"), line().alias("line")
        ).collect():
            by_node[row["node"]].append(row)
            lines.add(row["line"])
        for node, rows in by_node.items():
            if len(rows) <= MAX_SAMPLED_DEGREE:
                neighbours[node] = {row[end] for row in rows if row["is_edge"] for end in ("subject", "object")}
        fetched |= wanted
        reached = {other for node in wanted for other in neighbours.get(node, ())}
        wanted = set(sorted(reached - fetched)[:MAX_SAMPLED_PER_STEP])
        if not wanted:
            break
    complete = (node for node, others in neighbours.items() if node.startswith("<") and others <= fetched)
    return [node[1:-1] for node in complete], list(lines)


def _learn(workspace: Workspace, triples: DataFrame) -> tuple[str, list[tuple[str, bool, str | None]]]:
    if triples.count() > MAX_STUDIED_TRIPLES:
        return _native.learn_anatomy(_sample(workspace, triples), True)
    return _native.learn_anatomy(([], triples.select(line()).toArrow().column(0).to_pylist()), False)


def _attachments(triples: DataFrame, ties: list[tuple[str, bool, str | None]]) -> DataFrame:
    """Each `part` with the node that it hangs on, its `holder`."""
    iri = F.col("object").substr(F.lit(2), F.length("object") - 2)
    is_class = (F.col("predicate") == TYPE) & F.col("object").startswith("<") & ~iri.isin(_native.generic_classes())
    nodes = triples.groupBy(F.col("subject").alias("part")).agg(
        F.min(F.when(is_class, iri)).alias("class"), F.max(F.col("predicate") == f"<{RDF}first>").alias("is_list")
    )
    edges = triples.where(_is_edge())
    both_ways = edges.select(
        F.col("subject").alias("holder"), "predicate", F.col("object").alias("part"), F.lit(False).alias("is_inverse")
    )
    inverse = edges.where(F.col("predicate").isin([f"<{tie[0]}>" for tie in ties if tie[1]]))
    both_ways = both_ways.union(inverse.select("object", "predicate", "subject", F.lit(True)))
    tie = F.concat_ws(" ", "predicate", F.col("is_inverse").cast("int"), "class")
    known = [" ".join(filter(None, (f"<{iri}>", str(int(is_inverse)), kind))) for iri, is_inverse, kind in ties]
    is_always_part = (F.col("part").startswith("_:") | F.col("is_list")) & ~F.col("is_inverse")
    return both_ways.join(nodes, "part").where(tie.isin(known) | is_always_part).select("holder", "part")


def flatten(workspace: Workspace, triples: DataFrame, name: str) -> DataFrame:
    """The triples of things alone. One property stands for each way from a thing through its parts to a value."""
    if triples.where(_is_edge()).isEmpty():
        return triples
    anatomy, ties = _learn(workspace, triples)
    if not ties and triples.where(F.col("object").startswith("_:") | (F.col("predicate") == f"<{RDF}first>")).isEmpty():
        return triples
    attached = workspace.keep(_attachments(triples, ties), f"find the parts of {name}")
    parts = attached.select(F.col("part").alias("node")).distinct()
    holders = attached.select(F.col("holder").alias("node")).distinct()
    owners = holders.where(F.col("node").startswith("<")).join(parts, "node", "left_anti")
    members = level = owners.select(F.col("node").alias("thing"), "node")
    for step in range(MAX_STEPS):
        reached = level.join(attached, F.col("node") == F.col("holder")).select("thing", F.col("part").alias("node"))
        level = first_of_each(reached.subtract(members), "thing", MAX_PARTS, F.xxhash64("node"))
        level = workspace.keep(level, f"follow the parts of {name} {step + 1}")
        if level.isEmpty():
            break
        members = members.unionByName(level)

    def flatten_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            things = [thing[1:-1] for thing in batch["thing"].to_pylist()]
            columns = _native.flatten(anatomy, (things, batch["text"].to_pylist()))
            yield pa.record_batch([pa.array(column, pa.string()) for column in columns], names=list(TERMS))

    said = members.join(triples, F.col("node") == F.col("subject"))
    texts = said.groupBy("thing").agg(F.array_join(F.collect_list(line()), "\n").alias("text"))
    nested = texts.mapInArrow(flatten_batches, "subject string, predicate string, object string")
    plain = triples.join(parts.union(owners), F.col("subject") == F.col("node"), "left_anti")
    return workspace.keep(plain.where(F.col("subject").startswith("<")).unionByName(nested), f"flatten {name}")

"""Weighs each pair against its rivals, component by component."""

import math
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .. import _native
from .descriptions import entity_id
from .scoring import ENDS, EVIDENCE
from .workspace import Workspace

# A pair whose rivals leave it lower log-odds than this is left out. That keeps the components small.
HOPELESS = -7.0
# A less likely pair is of no use to the next round.
LEAST_PROBABILITY = 0.01
PAIRS_PER_TASK = 200_000
MAX_TIES_IN_ONE_TASK = 1_000_000


def _contenders(scored: DataFrame) -> DataFrame:
    pairs = scored.withColumns({"left": F.col("lefts")[0], "right": F.col("rights")[0]})
    pairs = pairs.withColumns({"left_id": entity_id("left"), "right_id": entity_id("right")})
    for end, further in zip(ENDS, EVIDENCE[-2:], strict=True):
        best = pairs.groupBy(end).agg(F.greatest(F.max("log_odds"), F.lit(0)).alias("best"))
        available = F.log(F.exp(-F.least("best", F.lit(200))) + F.col(further))
        pairs = (
            pairs.join(best, end)
            .where(F.col("log_odds") + F.greatest("correction", F.lit(0)) + available > HOPELESS)
            .drop("best")
        )
    return pairs


def _components(workspace: Workspace, pairs: DataFrame) -> DataFrame:
    """For each `left_id` its `component`: the lowest one that pairs connect it with."""
    edges = pairs.select(*ENDS)
    # Most right entities have one suitor, and connect nothing.
    contested = edges.groupBy("right_id").agg(F.count("*").alias("suitors"), F.min("left_id").alias("other"))
    ties = edges.join(contested.where(F.col("suitors") > 1), "right_id").select("left_id", "other")
    ties = ties.where(F.col("left_id") != F.col("other"))
    ties = workspace.keep(ties, "ties")
    # Each step moves ties toward the lowest entity of their component, until all are stars around it.
    while ties.count() > MAX_TIES_IN_ONE_TASK:
        ties = workspace.keep(_hooked(_hooked(ties, is_large=True), is_large=False), "ties")
        is_flat = ties.join(ties.select(F.col("left_id").alias("other")), "other", "semi").isEmpty()
        if is_flat and ties.groupBy("left_id").count().where(F.col("count") > 1).isEmpty():
            return ties.withColumnRenamed("other", "component")
    return ties.coalesce(1).mapInArrow(_union_find, "left_id long, component long")


def _union_find(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    parents: dict[int, int] = {}

    def root(node: int) -> int:
        while parents.setdefault(node, node) != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for batch in batches:
        for ends in zip(batch["left_id"].to_pylist(), batch["other"].to_pylist(), strict=True):
            low, high = sorted(map(root, ends))
            parents[high] = low
    columns = list(parents), [root(node) for node in parents]
    yield pa.record_batch([pa.array(column, pa.int64()) for column in columns], names=["left_id", "component"])


def _hooked(ties: DataFrame, is_large: bool) -> DataFrame:
    """The large-star or the small-star step of Kiveris et al. (2014). `other` is the lower end of a tie."""
    around = ties.union(ties.select("other", "left_id")) if is_large else ties
    lowest = around.groupBy("left_id").agg(F.min(F.least("other", "left_id")).alias("lowest"))
    if is_large:
        hooked = around.where(F.col("other") > F.col("left_id")).join(lowest, "left_id").select("other", "lowest")
    else:
        hooked = around.join(lowest, "left_id").select("other", "lowest").union(lowest)
    return hooked.toDF("left_id", "other").where(F.col("left_id") != F.col("other")).distinct()


def _resolve(pairs: pa.Table) -> pa.Table:
    ends = list(zip(pairs["left"].to_pylist(), pairs["right"].to_pylist(), strict=True))
    evidence = list(zip(*(pairs[name].to_pylist() for name in EVIDENCE), strict=True))
    probabilities = pa.array(_native.resolve(ends, evidence), pa.float32())
    links = pairs.select(["left", "right", *ENDS, "lefts", "rights"]).append_column("probability", probabilities)
    return links.filter(pc.greater(probabilities, LEAST_PROBABILITY))


def resolve(workspace: Workspace, scored: DataFrame) -> DataFrame:
    """The pairs that may be links, with their `probability`."""
    pairs = workspace.keep(_contenders(scored), "contenders")
    labelled = pairs.join(_components(workspace, pairs), "left_id", "left")
    tasks = max(2, math.ceil(pairs.count() / PAIRS_PER_TASK))
    labelled = labelled.withColumn("task", F.pmod(F.coalesce("component", "left_id"), F.lit(tasks)))
    schema = "left string, right string, left_id long, right_id long, lefts array<string>, rights array<string>"
    return labelled.groupBy("task").applyInArrow(_resolve, f"{schema}, probability float")


def share_changed(earlier: DataFrame, later: DataFrame) -> float:
    before, after = (links.where(F.col("probability") > 0.5).select(*ENDS) for links in (earlier, later))
    seen = before.union(after).groupBy(*ENDS).count()
    changed, pairs = seen.agg(F.count_if(F.col("count") == 1), F.count("*")).collect()[0]
    return float(changed / max(1, pairs))

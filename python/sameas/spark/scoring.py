"""Fits the matcher on a sample, and scores each partition with it.

A partition is a random part of the left graph with all its candidates, so true pairs stay together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .. import _frames, _native
from ..saved import Matcher
from .blocking import Search, entities_of
from .workspace import Workspace

LEFT_ENTITIES_PER_PARTITION = 5000
MIN_PARTITIONS = 8
# The sample is as large as a partition, and no smaller than this.
MIN_SAMPLE = 1000
# About this many right entities join it, to show what strangers are like.
STRANGERS = 1000
SAMPLE_PARTITION = -1
ENDS = ("left_id", "right_id")
EVIDENCE = ("log_odds", "is_no_twin", "correction", "left_further", "right_further")
SCORED = pa.schema(dict.fromkeys(["lefts", "rights"], pa.list_(pa.string())) | dict.fromkeys(EVIDENCE, pa.float32()))


@dataclass(frozen=True)
class Partition:
    """The native module reads these fields by name."""

    left: tuple[list[str], list[str]]
    right: tuple[list[str], list[str]]
    strangers: list[str]
    links: list[tuple[str, str, float]]
    stands_for: float
    is_swapped: bool
    totals: _native.Totals
    model: str | None


@dataclass(frozen=True)
class Members:
    """One round's entities and known links, each with its `partition`. The entities are only ids."""

    entities: DataFrame
    links: DataFrame
    is_first_round: bool


def _is_drawn(entity: str, share: float) -> Column:
    return F.pmod(F.xxhash64(entity, F.lit("sample")), F.lit(1 << 40)) < share * (1 << 40)


class Scorer:
    def __init__(self, workspace: Workspace, search: Search, partitions: int | None, model: str | None) -> None:
        self._workspace, self._search, self._model = workspace, search, model
        left_entities = min(search.census.entities)
        self._partitions = partitions or max(MIN_PARTITIONS, math.ceil(left_entities / LEFT_ENTITIES_PER_PARTITION))
        self._sampled_share = min(1.0, max(1 / self._partitions, MIN_SAMPLE / left_entities))
        self.largest_partition = 0
        # How far the classes overlap, by the last fit.
        self._fitted: str | None = None

    def _assigned(self, frame: DataFrame, left_id: str) -> DataFrame:
        """A sampled entity is in its own partition too."""
        own = F.pmod(F.xxhash64(left_id), F.lit(self._partitions)).cast("int")
        both = F.when(_is_drawn(left_id, self._sampled_share), F.array(own, F.lit(SAMPLE_PARTITION)))
        return frame.withColumn("partition", F.explode(both.otherwise(F.array(own))))

    def _described(self, entities: DataFrame, *columns: str) -> DataFrame:
        """With these columns of their graphs. Descriptions are large, so they are fetched only as they are needed."""
        left, right = (
            graph.select("id", F.lit(is_left).alias("is_left"), *columns)
            for graph, is_left in ((self._search.left, True), (self._search.right, False))
        )
        return left.union(right).join(entities, ["id", "is_left"])

    def members(self, candidates: DataFrame, links: DataFrame | None) -> Members:
        search = self._search
        lefts = self._assigned(search.left_ids, "id").select("id", "partition", F.lit(False).alias("is_stranger"))
        found = self._assigned(candidates, "left_id").select(F.col("right_id").alias("id"), "partition", F.lit(False))
        strangers = search.right_ids.where(_is_drawn("id", STRANGERS / max(search.census.entities)))
        rights = found.toDF(*lefts.columns).union(strangers.select("id", F.lit(SAMPLE_PARTITION), F.lit(True)))
        rights = rights.groupBy("id", "partition").agg(F.max("is_stranger").alias("is_stranger"))
        entities = lefts.withColumn("is_left", F.lit(True)).union(rights.withColumn("is_left", F.lit(False)))
        entities = self._workspace.keep(entities, "partition")
        largest = entities.groupBy("partition").count().agg(F.max("count")).collect()[0][0]
        self.largest_partition = max(self.largest_partition, largest)

        if links is None:
            no_links = "partition int, left string, right string, probability float"
            return Members(entities, self._workspace.spark.createDataFrame([], no_links), is_first_round=True)
        mentioned = F.explode(F.array_append("neighbours", F.col("id"))).alias("end")
        mentions = self._described(entities, "neighbours").select("partition", "is_left", mentioned).distinct()
        ends = F.inline(
            F.array(*(F.struct(F.lit(end == "left_id").alias("is_left"), F.col(end).alias("end")) for end in ENDS))
        )
        touching = mentions.join(links.select(ends, "left", "right", "probability"), ["is_left", "end"])
        known = self._workspace.keep(touching.drop("is_left", "end").distinct(), "known links")
        return Members(entities, known, is_first_round=False)

    def _apply(
        self, members: Members, is_sample: bool, work: Callable[[Partition], pa.Table], schema: str
    ) -> DataFrame:
        census, model = self._search.census, self._model
        stands_for = 1 / self._sampled_share if is_sample else self._partitions
        stands_for = 1 if members.is_first_round else stands_for

        def run(entities: pa.Table, links: pa.Table) -> pa.Table:
            partition = Partition(
                left=entities_of(entities.filter(entities["is_left"])),
                right=entities_of(entities.filter(pc.invert(entities["is_left"]))),
                strangers=sorted(entities.filter(entities["is_stranger"])["iri"].to_pylist()),
                links=list(zip(*(links[name].to_pylist() for name in ("left", "right", "probability")), strict=True)),
                stands_for=stands_for,
                is_swapped=census.is_swapped,
                totals=_native.Totals(*census.totals()),
                model=model,
            )
            return work(partition)

        is_wanted = (F.col("partition") == SAMPLE_PARTITION) == is_sample
        # Spark would join small partitions into one task, as it goes by their bytes and not by the work.
        entities, links = (
            frame.where(is_wanted).repartition(1 if is_sample else self._partitions, "partition").groupBy("partition")
            for frame in (self._described(members.entities, "iri", "text").drop("id"), members.links)
        )
        return entities.cogroup(links).applyInArrow(run, schema)

    def fit(self, members: Members) -> Matcher:
        def fit(partition: Partition) -> pa.Table:
            matcher, fitted = _native.fit(partition)
            return pa.table({"matcher": [matcher], "fitted": [fitted]})

        matcher, self._fitted = self._apply(members, True, fit, "matcher string, fitted string").collect()[0]
        return Matcher(matcher)

    def score(self, members: Members, matcher: Matcher) -> DataFrame:
        """The pairs that could be links. `lefts` and `rights` start with an end's IRI, and go on with its copies."""
        shared = self._workspace.share((matcher._json, self._fitted))

        def score(partition: Partition) -> pa.Table:
            scored = _native.score(partition, *shared())
            return _frames.of_rows([(*ends, *evidence) for ends, evidence in scored], SCORED)

        schema = "lefts array<string>, rights array<string>, " + ", ".join(f"{name} float" for name in EVIDENCE)
        return self._apply(members, False, score, schema)

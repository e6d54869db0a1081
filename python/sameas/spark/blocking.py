"""Counts words and values over both graphs, and finds each left entity's candidates. The left graph is the smaller."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .. import _native
from .workspace import Workspace, first_of_each

ENTITIES_PER_CHUNK = 10_000
# Every task gets the counts of at most this many keys, the commonest. A rarer one is counted among a partition's entities.
MAX_COUNTED_KEYS = 5_000_000
MIN_COUNTED_HOLDERS = 3
CANDIDATES_BY_TEXT = 6
CANDIDATES_BY_NEIGHBOURS = 4
# An entity with a link this likely does not search by its neighbours.
SURE = 0.95


@dataclass(frozen=True)
class Census:
    entities: tuple[int, int]
    """Of the source and of the target."""
    totals: Callable[[], tuple[str, bytes, bytes, bytes]]
    """The arguments of `_native.Totals`."""

    @property
    def is_swapped(self) -> bool:
        return self.entities[0] > self.entities[1]


def entities_of(table: pa.Table) -> tuple[list[str], list[str]]:
    return table["iri"].to_pylist(), table["text"].to_pylist()


def _numbers(data: bytes, kind: pa.DataType) -> pa.Array:
    return pa.Array.from_buffers(kind, len(data) // kind.byte_width, [None, pa.py_buffer(data)])


def _in_chunks(graph: DataFrame, read: Callable[[pa.Table], pa.Table], schema: str) -> DataFrame:
    """Each chunk is a random sample, and the same one however Spark has laid out the rows."""
    chunks = max(2, math.ceil(graph.count() / ENTITIES_PER_CHUNK))
    chunked = graph.select("id", "iri", "text", F.pmod("id", F.lit(chunks)).alias("chunk"))
    return chunked.groupBy("chunk").applyInArrow(read, schema)


def _count(chunk: pa.Table) -> pa.Table:
    """A row for each key, and one for the chunk's shape."""
    shape, columns = _native.count(entities_of(chunk))
    counts = pa.table([_numbers(column, pa.int64()) for column in columns], names=["key", "path", "holders"])
    return pa.concat_tables([counts, pa.table({"shape": [shape]})], promote_options="default")


def take_census(workspace: Workspace, graphs: list[DataFrame]) -> Census:
    schema = "key long, path long, holders long, shape string"
    source, target = (
        _in_chunks(graph, _count, schema).withColumn("side", F.lit(at)) for at, graph in enumerate(graphs)
    )
    counted = workspace.keep(source.union(target), "count")
    sums = [F.sum(F.when(F.col("side") == side, F.col("holders")).otherwise(0)).alias(f"in{side}") for side in (0, 1)]
    summed = workspace.keep(counted.where(F.col("key").isNotNull()).groupBy("key", "path").agg(*sums), "sum counts")

    chunks = counted.where(F.col("shape").isNotNull()).select("side", "shape").collect()
    shapes = [sorted(chunk.shape for chunk in chunks if chunk.side == side) for side in (0, 1)]
    source_entities, target_entities = (_native.whole_shape(own, [])[1] for own in shapes)
    left, right = (1, 0) if source_entities > target_entities else (0, 1)
    seen = [F.count_if(F.col(f"in{right}") == times) for times in (1, 2)]
    repeats = summed.where(F.col("path") != 0).groupBy("path").agg(*seen).collect()
    shape, _ = _native.whole_shape(shapes[right], [(path, once, twice) for path, once, twice in repeats])

    holders = F.col("in0") + F.col("in1")
    keys, least = 0, MIN_COUNTED_HOLDERS
    for count, size in summed.groupBy(holders.alias("holders")).count().orderBy(F.desc("holders")).collect():
        keys += size
        if keys > MAX_COUNTED_KEYS:
            least = max(least, count + 1)
            break
    common = summed.where(holders >= least).select("key", f"in{left}", f"in{right}").toArrow()
    key_bytes, left_bytes, right_bytes = (column.to_numpy().tobytes() for column in common.columns)
    totals = workspace.share((shape, key_bytes, left_bytes, right_bytes))
    return Census((source_entities, target_entities), totals)


def _with_keys(graph: DataFrame, census: Census, is_left: bool) -> DataFrame:
    def read(chunk: pa.Table) -> pa.Table:
        totals = _native.Totals(*census.totals())
        *integers, weights = _native.blocking_keys(entities_of(chunk), totals, is_left)
        places, records, ends, keys = (_numbers(column, pa.int64()) for column in integers)
        offsets = ends.cast(pa.int32())
        columns = {
            "record": records,
            "keys": pa.ListArray.from_arrays(offsets, keys),
            "weights": pa.ListArray.from_arrays(offsets, _numbers(weights, pa.float32())),
        }
        return pa.table({"id": chunk["id"].take(places), "iri": chunk["iri"].take(places), **columns})

    return _in_chunks(graph, read, "id long, iri string, record long, keys array<long>, weights array<float>")


def _nearest(left: DataFrame, right: DataFrame, count: int) -> DataFrame:
    """From rows of `id`, `key` and `weight`, the `left_id` and `right_id` of each left entity's best few.

    A block is counted before it is joined, and left out if it is large. So a common name skews no partition.
    """
    blocks = left.groupBy("key").count().where(F.col("count") <= _native.MAX_BLOCK).select("key")
    sizes = right.join(blocks, "key", "semi").groupBy("key").count().where(F.col("count") <= _native.MAX_BLOCK)
    lefts = left.join(sizes, "key").select("key", F.col("id").alias("left_id"), F.col("weight").alias("left_weight"))
    rights = right.join(sizes, "key").withColumnRenamed("id", "right_id")
    # Whole numbers add up to the same in any order.
    product = (F.col("left_weight") * F.col("weight") / F.log(F.col("count") + 10) * 1e9).cast("long")
    scores = lefts.join(rights, "key").groupBy("left_id", "right_id").agg(F.sum(product).alias("score"))
    return first_of_each(scores, "left_id", count, F.desc("score"), "right_id").select("left_id", "right_id")


class Search:
    def __init__(self, workspace: Workspace, left: DataFrame, right: DataFrame, census: Census) -> None:
        self.left, self.right, self.census = left, right, census
        self._left_keys = workspace.keep(_with_keys(left, census, is_left=True), "left keys")
        right_keys = workspace.keep(_with_keys(right, census, is_left=False), "right keys")
        # Equal records are no rivals, so one stands for all.
        self._originals = workspace.keep(first_of_each(self._left_keys, "record", 1, "iri"), "left originals")
        self.left_ids, self.right_ids = self._originals.select("id"), right_keys.select("id")
        entries = F.inline(F.arrays_zip(F.col("keys").alias("key"), F.col("weights").alias("weight")))
        nearest = _nearest(self._originals.select("id", entries), right_keys.select("id", entries), CANDIDATES_BY_TEXT)
        self._by_text = workspace.keep(nearest, "candidates")
        self._has_edges = not any(graph.where(F.size("neighbours") > 0).isEmpty() for graph in (left, right))

    def candidates(self, links: DataFrame | None) -> DataFrame:
        """Pairs that share text or, by the last round's `links`, neighbours."""
        if links is None or not self._has_edges:
            return self._by_text
        likely = links.where(F.col("probability") > 0.5).withColumn("key", F.xxhash64("left_id", "right_id"))

        def linked_neighbours(graph: DataFrame, ids: DataFrame, end: str) -> DataFrame:
            weight = F.pow(F.size("neighbours") + 1, -0.5).alias("weight")
            edges = graph.join(ids, "id", "semi").select("id", weight, F.explode("neighbours").alias(end))
            return edges.join(likely.select(end, "key"), end).drop(end)

        sure = links.where(F.col("probability") > SURE).select(F.col("left_id").alias("id"))
        left = linked_neighbours(self.left, self.left_ids.join(sure, "id", "left_anti"), "left_id")
        right = linked_neighbours(self.right, self.right_ids, "right_id")
        earlier = links.select("left_id", "right_id")
        return self._by_text.union(_nearest(left, right, CANDIDATES_BY_NEIGHBOURS)).union(earlier)

    def with_copies(self, links: DataFrame) -> DataFrame:
        """Each link for all the records that equal its ends, as `left`, `right` and `probability`."""
        ends = links.select(F.explode("lefts").alias("iri"), "rights", "probability")
        of_records = ends.join(self._originals.select("iri", "record"), "iri").drop("iri")
        pairs = of_records.join(self._left_keys.select(F.col("iri").alias("left"), "record"), "record")
        pairs = pairs.select("left", F.explode("rights").alias("right"), "probability")
        return pairs.groupBy("left", "right").agg(F.max("probability").cast("double").alias("probability"))

"""Links graphs that are too large for one machine, on Spark. `docs/spark.md` has the method and the costs."""

import warnings
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from .. import _native
from ..errors import InputError, UsageError
from ..saved import Matcher, Path
from . import blocking, resolving, scoring
from .descriptions import MAX_OWN_TRIPLES, describe
from .records import flatten
from .triples import read_triples
from .workspace import Workspace

__all__ = ["Linked", "link"]

# The links have settled when a round changes less than this share of them.
SETTLED = 0.03


@dataclass(frozen=True)
class Linked:
    links: DataFrame
    """The columns `source`, `target` and `confidence`. It reads from the folder `work`."""
    matcher: Matcher
    rounds: int
    entities: tuple[int, int]
    """How many of the source and of the target could get a link."""
    largest_partition: int
    """The most entities that one task compared."""
    skipped: int
    """The broken lines that `lenient` left out."""
    cut: DataFrame
    """The `graph` and the `iri` of each entity that has too many triples for all of them to be compared."""


def link(
    source: DataFrame | Path | list[Path],
    target: DataFrame | Path | list[Path],
    *,
    work: Path,
    partitions: int | None = None,
    rounds: int = 6,
    min_confidence: float = 0.5,
    matcher: Matcher | Path | None = None,
    lenient: bool = False,
    **keywords: Any,
) -> Linked:
    """Links two graphs, on the active session.

    A graph is a DataFrame with the columns `subject`, `predicate` and `object`, or the path of Parquet or N-Triples.
    `work` is a folder that all executors can reach, where each step's result is kept. `model` is as for `sameas.link`.
    """
    for keyword in keywords.keys() - {"model"}:
        raise TypeError(f"on Spark, link takes no keyword {keyword}")
    if rounds < 1 or (partitions is not None and partitions < 1):
        raise UsageError("rounds and partitions must be 1 or more")
    model = str(keywords["model"] or "none") if "model" in keywords else None
    threshold = _native.threshold(min_confidence, model)
    given = matcher if matcher is None or isinstance(matcher, Matcher) else Matcher.load(matcher)
    spark = source.sparkSession if isinstance(source, DataFrame) else SparkSession.builder.getOrCreate()
    workspace = Workspace(spark, work)

    (source_triples, source_skipped), (target_triples, target_skipped) = (
        read_triples(workspace, graph, name, lenient) for graph, name in ((source, "source"), (target, "target"))
    )
    graphs = [
        describe(workspace, flatten(workspace, triples, name), name)
        for triples, name in ((source_triples, "source"), (target_triples, "target"))
    ]
    cut = _cut_entities(*graphs)
    graphs = [graph.drop("is_cut") for graph in graphs]
    census = blocking.take_census(workspace, graphs)
    for name, count in zip(("source", "target"), census.entities, strict=True):
        if count == 0:
            raise InputError(f"the {name} has no entity to link")
    left, right = reversed(graphs) if census.is_swapped else graphs
    search = blocking.Search(workspace, left, right, census)
    scorer = scoring.Scorer(workspace, search, partitions, model)

    links = None
    for number in range(1, rounds + 1):
        members = scorer.members(search.candidates(links), links)
        learnt = given or scorer.fit(members)
        scored = workspace.keep(scorer.score(members, learnt), f"scores {number}")
        earlier, links = links, workspace.keep(resolving.resolve(workspace, scored), f"links {number}")
        if earlier is not None and resolving.share_changed(earlier, links) <= SETTLED:
            break
    assert links is not None

    pairs = search.with_copies(links.where(F.col("probability") > threshold))
    names = ("right", "left") if census.is_swapped else ("left", "right")
    named = pairs.select(
        F.col(names[0]).alias("source"), F.col(names[1]).alias("target"), F.col("probability").alias("confidence")
    )
    found = workspace.keep(named.where(F.col("source") != F.col("target")), "links")
    skipped = source_skipped + target_skipped
    return Linked(found, learnt, number, census.entities, scorer.largest_partition, skipped, cut)


def _cut_entities(source: DataFrame, target: DataFrame) -> DataFrame:
    """Warns if there are any."""
    in_source, in_target = (
        graph.where("is_cut").select(F.lit(name).alias("graph"), "iri")
        for graph, name in ((source, "source"), (target, "target"))
    )
    cut = in_source.union(in_target)
    if count := cut.count():
        message = f"entities with more than {MAX_OWN_TRIPLES} triples, of which the rest is not compared: {count}"
        warnings.warn(f"{message}. The result's `cut` lists them", stacklevel=3)
    return cut

"""Gathers what a graph says about each entity. Every part is capped, so that a hub makes no large row."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .records import TYPE
from .workspace import Workspace, first_of_each

MAX_OWN_TRIPLES = 500
MAX_INCOMING_TRIPLES = 100
MAX_NEIGHBOUR_TRIPLES = 20


def entity_id(iri: Column | str) -> Column:
    return F.xxhash64(iri)


def _iri(term: Column) -> Column:
    return term.substr(F.lit(2), F.length(term) - 2)


def _text(lines: Column) -> Column:
    return F.array_join(lines, "\n")


def describe(workspace: Workspace, triples: DataFrame, name: str) -> DataFrame:
    """For each IRI: its `id`, the `iri`, its description as the `text` of N-Triples, and the ids of its `neighbours`.

    `is_cut` says that it has more triples than a description takes.
    """
    triples = triples.withColumn("line", F.concat_ws(" ", "subject", "predicate", "object", F.lit(".")))
    line, is_type = F.col("line"), F.col("predicate") == TYPE
    is_literal = F.col("object").startswith('"')
    is_edge = F.col("object").startswith("<") & ~is_type

    # One triple more than the limit shows that there are too many.
    own = first_of_each(
        triples.where(F.col("subject").startswith("<")), "subject", MAX_OWN_TRIPLES + 1, is_edge, F.xxhash64(line)
    )
    own = own.groupBy(F.col("subject").alias("owner")).agg(
        _text(F.collect_list(line)).alias("own"),
        (F.count("*") > MAX_OWN_TRIPLES).alias("is_cut"),
        F.collect_set(F.when(is_edge, entity_id(_iri(F.col("object"))))).alias("pointed_to"),
    )
    edges = triples.where(is_edge & F.col("subject").startswith("<"))
    incoming = first_of_each(edges, "object", MAX_INCOMING_TRIPLES, F.xxhash64(line))
    incoming = incoming.groupBy(F.col("object").alias("owner")).agg(
        F.sort_array(F.collect_set(line)).alias("incoming"),
        F.collect_set(entity_id(_iri(F.col("subject")))).alias("pointing"),
    )
    lists = (F.coalesce(column, F.array().cast("array<long>")) for column in ("pointed_to", "pointing"))
    entities = own.join(incoming, "owner", "full").select(
        entity_id(_iri(F.col("owner"))).alias("id"),
        _iri(F.col("owner")).alias("iri"),
        F.concat_ws("\n", "own", "incoming").alias("text"),
        F.array_union(*lists).alias("neighbours"),
        F.coalesce("is_cut", F.lit(False)).alias("is_cut"),
    )
    entities = workspace.keep(entities, f"gather {name}")
    if triples.where(is_edge).isEmpty():
        return entities

    # A neighbour shows its values and classes.
    direct = triples.where(F.col("subject").startswith("<"))
    shown = first_of_each(direct.where(is_literal | is_type), "subject", MAX_NEIGHBOUR_TRIPLES, F.length(line), line)
    briefs = shown.groupBy(entity_id(_iri(F.col("subject"))).alias("neighbour")).agg(
        _text(F.collect_list(line)).alias("brief")
    )
    around = entities.select("id", F.explode("neighbours").alias("neighbour")).join(briefs, "neighbour")
    around = around.groupBy("id").agg(_text(F.collect_list("brief")).alias("around"))
    described = entities.join(around, "id", "left").withColumn("text", F.concat_ws("\n", "text", "around"))
    return workspace.keep(described.drop("around"), f"describe {name}")

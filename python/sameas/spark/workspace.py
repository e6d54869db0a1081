"""Where each step's result is kept."""

import os
import pickle
import uuid
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from ..saved import Path

if TYPE_CHECKING:
    from pyspark import SparkContext

Value = TypeVar("Value")


class Workspace:
    """A new folder within the user's. Files outlive an executor, and keep the plans of later steps short."""

    def __init__(self, spark: SparkSession, folder: Path) -> None:
        self.spark = spark
        self._folder = f"{os.fspath(folder).rstrip('/')}/sameas-{uuid.uuid4().hex[:12]}"
        self._steps = 0
        # A session of Spark Connect has none.
        self._context: SparkContext | None = getattr(spark, "sparkContext", None)

    def keep(self, frame: DataFrame, name: str) -> DataFrame:
        self._steps += 1
        path = f"{self._folder}/{self._steps:03}-{name.replace(' ', '-')}"
        self._describe_jobs(f"sameas: {name}")
        try:
            frame.write.parquet(path)
        finally:
            self._describe_jobs("")
        return self.spark.read.schema(frame.schema).parquet(path)

    def _describe_jobs(self, description: str) -> None:
        if self._context is not None:
            self._context.setJobDescription(description)

    def share(self, value: Value) -> Callable[[], Value]:
        """A function that gives the value in any task."""
        if self._context is None:
            # It travels with each query, and Spark Connect limits the size of those.
            packed = zlib.compress(pickle.dumps(value), level=1)
            return lambda: cast(Value, pickle.loads(zlib.decompress(packed)))
        broadcast = self._context.broadcast(value)
        return lambda: broadcast.value


def first_of_each(frame: DataFrame, group: str, count: int, *order: Column | str) -> DataFrame:
    """Spark cuts each group before it shuffles, so a hub does not skew a partition."""
    rank = F.row_number().over(Window.partitionBy(group).orderBy(*order))
    return frame.withColumn("rank", rank).where(F.col("rank") <= count).drop("rank")

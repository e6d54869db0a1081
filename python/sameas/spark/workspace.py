"""Where each step's result is kept."""

import os
import uuid

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from ..saved import Path


class Workspace:
    """A new folder within the user's. Files outlive an executor, and keep the plans of later steps short."""

    def __init__(self, spark: SparkSession, folder: Path) -> None:
        self.spark = spark
        self._folder = f"{os.fspath(folder).rstrip('/')}/sameas-{uuid.uuid4().hex[:12]}"
        self._steps = 0

    def keep(self, frame: DataFrame, name: str) -> DataFrame:
        self._steps += 1
        path = f"{self._folder}/{self._steps:03}-{name.replace(' ', '-')}"
        self.spark.sparkContext.setJobDescription(f"sameas: {name}")
        try:
            frame.write.parquet(path)
        finally:
            self.spark.sparkContext.setJobDescription("")
        return self.spark.read.schema(frame.schema).parquet(path)


def first_of_each(frame: DataFrame, group: str, count: int, *order: Column | str) -> DataFrame:
    """Spark cuts each group before it shuffles, so a hub does not skew a partition."""
    rank = F.row_number().over(Window.partitionBy(group).orderBy(*order))
    return frame.withColumn("rank", rank).where(F.col("rank") <= count).drop("rank")

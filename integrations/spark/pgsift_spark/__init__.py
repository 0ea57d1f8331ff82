"""A Spark data source that reads a table straight from a PostgreSQL backup."""

from pyspark.sql import SparkSession

from .source import PgsiftDataSource

__all__ = ["PgsiftDataSource", "register"]


def register(spark: SparkSession) -> None:
    """Make spark.read.format("pgsift") work."""
    spark.dataSource.register(PgsiftDataSource)

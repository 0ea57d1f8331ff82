"""A local cluster with two executor processes."""

import os

from pyspark.sql import SparkSession

import pgsift_spark


def start() -> SparkSession:
    spark = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.driver.extraClassPath", os.environ["JDBC_JAR"])
        .config("spark.executor.extraClassPath", os.environ["JDBC_JAR"])
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("OFF")
    pgsift_spark.register(spark)
    return spark

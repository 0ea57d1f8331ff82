"""Prints the best seconds of a full scan through pgsift, and through JDBC. Arguments: pgsift, the source, the JDBC URL, the rows, a cache."""

import sys
import time

from pyspark.sql import DataFrameReader
from session import start


def best(reader: DataFrameReader, table: str | None) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        reader.load(table).write.format("noop").mode("overwrite").save()
        times.append(time.perf_counter() - began)
    return min(times)


def main(program: str, source: str, url: str, rows: str, cache: str) -> None:
    spark = start()
    ours = spark.read.format("pgsift").options(program=program, source=source, cache_dir=cache, range_size="256MB")
    theirs = spark.read.format("jdbc").options(
        url=url, dbtable="ordinary", partitionColumn="id", lowerBound="1", upperBound=rows, numPartitions="2", fetchsize="10000"
    )
    print(best(ours, "ordinary"), best(theirs, None))


if __name__ == "__main__":
    main(*sys.argv[1:])

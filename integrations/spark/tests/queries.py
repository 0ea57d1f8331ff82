"""Prints a line for each query in the arguments. Arguments: pgsift, a wrapper that kills an executor, the source, the moment, queries."""

import sys

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from session import start


def main(program: str, killer: str, source: str, until: str, queries: list[str]) -> None:
    spark = start()

    def load(table: str, **options: str) -> DataFrame:
        return (
            spark.read.format("pgsift")
            .options(**{"program": program, "source": source, "until": until, "range_size": "1MB", **options})
            .load(table)
        )

    def show(result: DataFrame) -> None:
        print("|".join(str(value) for value in result.collect()[0]), flush=True)

    orders = load("public.orders")
    orders.createTempView("orders")
    load("customers", columns="id, name, tags, key, at", as_text="at").createTempView("customers")
    load("orders", where="doc->>'g' LIKE '4%' OR id = 3 -- a comment").createTempView("chosen")
    for query in queries:
        show(spark.sql(query))
    load("public.orders", program=killer).createOrReplaceTempView("orders")
    show(spark.sql(queries[0]))
    print("partitions", orders.rdd.getNumPartitions() > 4)
    for options in ({"secret_key": "hidden"}, {"source": "sftp://user:hidden@host/x"}, {"columns": "none"}):
        try:
            load("public.orders", **options)
        except PySparkException as error:
            print("refused", "PgsiftError" in str(error) and "hidden" not in str(error))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4], sys.argv[5:])

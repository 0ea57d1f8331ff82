"""Prints the best seconds in which a table reaches pandas from pgsift's Arrow, and by read_sql. Arguments: pgsift, the directory, the server's URL."""

import subprocess
import sys
import timeit

import pandas
import pyarrow.ipc
import sqlalchemy

QUERY = "SELECT * FROM ordinary"


def from_arrow(program: str, directory: str) -> pandas.DataFrame:
    with subprocess.Popen([program, "query", "-D", directory, "--format=arrow", "-c", QUERY], stdout=subprocess.PIPE) as process:
        return pyarrow.ipc.open_stream(process.stdout).read_pandas()


def main(program: str, directory: str, url: str) -> None:
    server = sqlalchemy.create_engine("postgresql+psycopg2://" + url.partition("://")[2])
    ours = min(timeit.repeat(lambda: from_arrow(program, directory), number=1, repeat=3))
    print(ours, min(timeit.repeat(lambda: pandas.read_sql(QUERY, server), number=1, repeat=2)))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Reads an export as its users' tools do."""

import sys
from pathlib import Path


def compare_arrow(streams: Path, files: Path) -> None:
    import duckdb
    import polars
    import pyarrow.ipc
    import pyarrow.parquet

    for stream in sorted(streams.iterdir()):
        parquet = files / (stream.stem + ".parquet")
        got, want = pyarrow.ipc.open_stream(stream).read_all(), pyarrow.parquet.read_table(parquet)
        got.validate(full=True)
        assert got.schema.types == want.schema.types, (got.schema, want.schema)
        assert repr(got.to_pylist()) == repr(want.to_pylist()), stream
        assert len(got.to_pandas()) == polars.read_ipc_stream(stream).height == len(want)
        assert not duckdb.sql(f"SELECT COLUMNS(*)::text FROM got EXCEPT ALL SELECT COLUMNS(*)::text FROM '{parquet}'").fetchall(), stream
        print(stream.stem.removeprefix("public."), len(got))


def show_cells(workbook: Path) -> None:
    import openpyxl
    from openpyxl.utils.escape import unescape

    headings, values = openpyxl.load_workbook(workbook).worksheets[0].rows
    for cell in (headings[0], *values):
        print(cell.data_type, repr(unescape(cell.value) if isinstance(cell.value, str) else cell.value))


if __name__ == "__main__":
    if sys.argv[1] == "arrow":
        compare_arrow(Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        show_cells(Path(sys.argv[2]))

"""The data source: it plans once on the driver, and reads one range in each task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import datasource as api
from pyspark.sql import types

from .program import Column, PgsiftError, Plan, Program, Task, names

_TYPES: dict[str, types.DataType] = {
    "bool": types.BooleanType(),
    "int16": types.ShortType(),
    "int32": types.IntegerType(),
    "int64": types.LongType(),
    "float32": types.FloatType(),
    "float64": types.DoubleType(),
    "date": types.DateType(),
    "timestamp": types.TimestampNTZType(),
    "timestamptz": types.TimestampType(),
    "binary": types.BinaryType(),
    "string": types.StringType(),
}


def _type_of(column: Column) -> types.DataType:
    scalar = _TYPES.get(column["type"]) or types.DecimalType(column["precision"], column.get("scale", 0))
    return types.ArrayType(scalar) if column.get("is_list") else scalar


@dataclass
class _Partition(api.InputPartition):
    task: Task | None


@dataclass
class _Reader(api.DataSourceReader):
    """It has no pushFilters: Spark 4.1 reuses the reader of one scan, with its filters, for other scans of the same DataFrame."""

    program: Program
    plan: Plan
    columns: list[str]
    as_text: list[str]
    where: str

    def partitions(self) -> Sequence[api.InputPartition]:
        tasks = [Task(**blocks, columns=self.columns, as_text=self.as_text, where=self.where) for blocks in self.plan["ranges"]]
        # Spark wants at least one.
        return [_Partition(task) for task in tasks] or [_Partition(None)]

    def read(self, partition: api.InputPartition) -> Iterator[pa.RecordBatch]:
        if isinstance(partition, _Partition) and partition.task:
            yield from self.program.read(self.plan["arguments"], partition.task)


class PgsiftDataSource(api.DataSource):
    """One table at one moment. Every query on its DataFrame sees the same rows."""

    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        self._program = Program.of(options)
        self._plan = self._program.plan(options)

    @classmethod
    def name(cls) -> str:
        return "pgsift"

    def _column(self, name: str) -> Column:
        for column in self._plan["columns"]:
            if column["name"] == name:
                return column
        raise PgsiftError(f"{self.options['path']} has no column {name!r}")

    def schema(self) -> types.StructType:
        chosen = [self._column(name) for name in names(self.options.get("columns", ""))] or self._plan["columns"]
        return types.StructType([types.StructField(column["name"], _type_of(column)) for column in chosen])

    def reader(self, schema: types.StructType) -> api.DataSourceReader:
        for wanted in schema.fields:
            own = _type_of(self._column(wanted.name))
            if wanted.dataType != own:
                raise PgsiftError(
                    f"column {wanted.name!r} is {own.simpleString()}, not {wanted.dataType.simpleString()}. Cast it afterwards."
                )
        return _Reader(
            self._program, self._plan, schema.fieldNames(), names(self.options.get("as_text", "")), self.options.get("where", "")
        )

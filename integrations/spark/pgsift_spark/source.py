"""The data source: it plans once on the driver, and reads one range in each task."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
from pyspark.sql import datasource as api
from pyspark.sql import types

from .program import Column, Filter, PgsiftError, Plan, Program, Range, Task, names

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


def _literal(value: object, column: Column) -> str | None:
    """Return a value in ISO form, or None if that might mean another to pgsift."""
    if isinstance(value, datetime):
        return value.isoformat() if (value.tzinfo is not None) == (column["type"] == "timestamptz") else None
    return str(value) if isinstance(value, int | str | Decimal | date) else None


def _translate(condition: api.Filter, columns: Sequence[Column]) -> Filter | None:
    values: Sequence[object]
    match condition:
        case api.IsNull(attribute):
            operator, values = "null", []
        case api.IsNotNull(attribute):
            operator, values = "not null", []
        case api.In(attribute, values):
            operator = "in"
        case api.EqualTo(attribute, value):
            operator, values = "=", [value]
        case api.LessThan(attribute, value):
            operator, values = "<", [value]
        case api.LessThanOrEqual(attribute, value):
            operator, values = "<=", [value]
        case api.GreaterThan(attribute, value):
            operator, values = ">", [value]
        case api.GreaterThanOrEqual(attribute, value) | api.StringStartsWith(attribute, value):
            operator, values = ">=", [value]
        case _:
            return None
    column = next((c for c in columns if (c["name"],) == tuple(attribute)), None)
    if column is None:
        return None
    literals = [text for value in values if (text := _literal(value, column)) is not None]
    return Filter(column=column["name"], operator=operator, values=literals) if len(literals) == len(values) else None


@dataclass
class _Partition(api.InputPartition):
    task: Task | None


@dataclass
class _Reader(api.DataSourceReader):
    program: Program
    plan: Plan
    columns: list[str]
    as_text: list[str]
    filters: list[Filter] = field(default_factory=list)

    def pushFilters(self, filters: list[api.Filter]) -> Iterable[api.Filter]:
        # Spark still applies each, so pgsift need only keep out the rows that it is sure of.
        self.filters = [pushed for f in filters if (pushed := _translate(f, self.plan["columns"]))]
        return filters

    def _task(self, blocks: Range) -> Task:
        return Task(**blocks, columns=self.columns, as_text=self.as_text, filters=self.filters)

    def partitions(self) -> Sequence[api.InputPartition]:
        ranges, self.plan = self.plan["ranges"], {**self.plan, "ranges": []}
        # The reader goes to every task, which needs no range but its own. Spark wants at least one.
        return [_Partition(self._task(blocks)) for blocks in ranges] or [_Partition(None)]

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
        return _Reader(self._program, self._plan, schema.fieldNames(), names(self.options.get("as_text", "")))

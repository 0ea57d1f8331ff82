"""Runs pgsift, which has all the knowledge of PostgreSQL."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, TypedDict
from urllib.parse import urlsplit

import pyarrow as pa


class _NamedColumn(TypedDict):
    name: str
    type: str


class Column(_NamedColumn, total=False):
    precision: int
    scale: int
    is_list: bool


class Range(TypedDict):
    relation: int
    first: int
    end: int


class Plan(TypedDict):
    arguments: list[str]
    columns: list[Column]
    ranges: list[Range]


class Task(Range):
    columns: list[str]
    as_text: list[str]
    where: str


class PgsiftError(RuntimeError):
    """pgsift could not be run, or failed. The message is its own."""


# Each option and its flag. The planning ones are replaced, for the tasks, by what the plan pins.
_SHARED = {
    "source": "pgdata",
    "stanza": "stanza",
    "repo_config": "repo-config",
    "wal_archive": "wal-archive",
    "config": "config",
    "cache_dir": "cache-dir",
    "cache_size": "cache-size",
    "temp_dir": "temp-dir",
    "memory_limit": "memory-limit",
}
_PLANNING = {"database": "dbname", "until": "until", "backup": "backup", "timeline": "timeline", "range_size": "range-size"}
_OWN = {"path", "program", "columns", "as_text", "where"}


def names(text: str) -> list[str]:
    """Return the names in an option that lists some."""
    return [name.strip() for name in text.split(",") if name.strip()]


def _flags(options: Mapping[str, str], known: Mapping[str, str]) -> list[str]:
    return [f"--{flag}={options[option]}" for option, flag in known.items() if option in options]


def _check(options: Mapping[str, str]) -> None:
    # Spark prints options in its plans and logs, so none may be a secret.
    unknown = sorted({name.lower() for name in options} - _SHARED.keys() - _PLANNING.keys() - _OWN)
    if unknown:
        raise PgsiftError(f"unknown option {unknown[0]!r}. Keys and passphrases go in each machine's environment, or in repo_config.")
    for option in ("source", "wal_archive"):
        url = urlsplit(options.get(option, ""))
        if url.netloc and (url.password or url.query):
            raise PgsiftError(f"the URL of {option!r} has a password or a query. Put secrets in each machine's environment.")
    if not options.keys() & {"source", "stanza", "repo_config"}:
        raise PgsiftError('give the backup with .option("source", ...)')
    if "path" not in options:
        raise PgsiftError('give the table, as in .load("public.orders")')


@dataclass(frozen=True)
class Program:
    """pgsift, with the flags that say where the backup is."""

    command: Sequence[str]

    @staticmethod
    def of(options: Mapping[str, str]) -> "Program":
        _check(options)
        return Program([options.get("program", "pgsift"), "split", *_flags(options, _SHARED)])

    def _start(self, arguments: Sequence[str], messages: IO[bytes]) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen([*self.command, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages)
        except OSError as error:
            raise PgsiftError(f"could not run {self.command[0]!r}: {error.strerror}. Install it on every machine.") from None

    def plan(self, options: Mapping[str, str]) -> Plan:
        as_text = [f"--as-text={name}" for name in names(options.get("as_text", ""))]
        with tempfile.TemporaryFile() as messages:
            process = self._start([*_flags(options, _PLANNING), *as_text, "--", options["path"]], messages)
            text, _ = process.communicate()
            _check_status(process, messages)
        plan: Plan = json.loads(text)
        return plan

    def read(self, pinned: Sequence[str], task: Task) -> Iterator[pa.RecordBatch]:
        """Yield a range's rows. A failure raises, so that Spark discards them."""
        with tempfile.TemporaryFile() as messages, self._start([*pinned, "--read"], messages) as process:
            assert process.stdin and process.stdout
            try:
                process.stdin.write(json.dumps(task).encode())
                process.stdin.close()
                yield from pa.ipc.open_stream(process.stdout)
            except (pa.ArrowInvalid, OSError):
                process.stdout.close()
                _check_status(process, messages)
                raise
            except BaseException:
                # Spark has enough rows, or has ended the task.
                process.kill()
                raise
            _check_status(process, messages)


def _check_status(process: "subprocess.Popen[bytes]", messages: IO[bytes]) -> None:
    status = process.wait()
    if status != 0:
        messages.seek(0)
        raise PgsiftError(f"pgsift ended with status {status}:\n{messages.read().decode(errors='replace')}")

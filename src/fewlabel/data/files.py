"""Any table that a user brings, as a frame of text cells that remembers its rows' numbers."""

import codecs
import json
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabel.data.delimited import HEAD_ROWS, SEPARATORS, find_layout, open_text, read_delimited
from fewlabel.data.headers import count_expected, find_header, matching_names, unique_names
from fewlabel.data.limits import check_file_size
from fewlabel.errors import FewlabelError, suggest

TEXT_DTYPE = pd.StringDtype("pyarrow")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PACKED_SUFFIXES = (".gz", ".bz2")
UNREADABLE_SUFFIXES = (".xls", ".ods", ".numbers", ".sav", ".dta", ".rds", ".rdata", ".zip", ".pkl")
ROWS_PER_BATCH = 50_000

Choose = Callable[[list[str]], list[str]]
Cells = tuple[pa.Table, np.ndarray]


def read_frame(
    path: str | Path,
    *,
    encoding: str = "utf-8",
    expect: Iterable[str | None] = (),
    only_expected: bool = False,
    header: bool = True,
    separator: str | None = None,
    n_rows: int | None = None,
    key: str = "dataset.path",
) -> pd.DataFrame:
    """Read CSV, TSV, JSON Lines (each also as .gz), xlsx or Parquet.

    Parameters
    ----------
    expect : names of columns that the caller will look for, which tell the header from a title
        and pick a workbook's sheet. One that the file lacks is no error until `get_column`.
    only_expected : leave the other columns unread
    header : without one the columns are called "column 1", "column 2" and so on
    separator : by default the one of tab, semicolon, comma and bar that fits the file
    n_rows : stop after this many rows
    key : the setting that named the file, for messages

    Returns
    -------
    Text cells without surrounding spaces, "" where empty. The index is the row's number in the
    file, from 1. Rows with nothing in the columns read are left out. `attrs` holds `path`,
    `separator`, `sheet` (the one read, if there are several), `names` (of all columns, read or
    not) and `n_empty` (the rows left out).
    """
    path = existing_file(path, key)
    expected = [name for name in expect if name is not None]
    encoding = codec_name(encoding)
    attrs: dict[str, Any] = {"path": str(path), "separator": None, "sheet": None, "names": []}

    def choose(names: list[str]) -> list[str]:
        attrs["names"] = list(dict.fromkeys(attrs["names"] + names))
        if not only_expected:
            return names
        wanted = {found for name in expected for found in matching_names(name, names)}
        return [name for name in names if name in wanted] or names[:1]

    if path.stat().st_size == 0:
        raise FewlabelError(f"{path} is empty.")
    suffix = Path(_unpacked_name(path)).suffix.lower()
    if suffix in UNREADABLE_SUFFIXES:
        raise FewlabelError(f"{path}: {suffix} files cannot be read. Save it as .csv or .xlsx.")
    try:
        if suffix in (".xlsx", ".xlsm"):
            table, numbers = _read_workbook(path, expected, header, choose, n_rows, attrs)
        elif suffix in (".parquet", ".pq"):
            table, numbers = _read_parquet(path, choose, n_rows)
        elif suffix in JSON_SUFFIXES:
            table, numbers = _read_json_lines(path, encoding, choose, n_rows)
        else:
            layout = find_layout(path, encoding, expected, header, separator or SEPARATORS)
            attrs["separator"] = layout.separator
            table, numbers = read_delimited(path, encoding, layout, choose(layout.names), n_rows)
    except UnicodeError:
        raise undecodable(path, encoding) from None
    except (OSError, BadZipFile, ParseError, pa.ArrowException) as error:
        raise FewlabelError(f"{path} cannot be read: {error}") from None

    columns = dict(zip(table.column_names, table.slice(0, n_rows).columns, strict=True))
    del table  # From here each column is replaced in turn, so a long log is never held twice.
    frame = _tidy(columns, numbers[:n_rows], attrs)
    if frame.empty:
        raise FewlabelError(f"{path} has no rows of data.")
    return frame


def existing_file(path: str | Path, key: str) -> Path:
    """The path with `~` expanded, or an error that names the setting."""
    path = Path(path).expanduser()
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise FewlabelError(f"{path} {problem} ({key}).")
    return path


def codec_name(encoding: str) -> str:
    """Python's own name for an encoding."""
    try:
        "".encode(encoding)
    except (LookupError, TypeError):
        raise FewlabelError(
            f"dataset.encoding={encoding} is not an encoding. Try utf-8, cp1252, utf-16 or gb18030."
        ) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def undecodable(path: Path, encoding: str) -> FewlabelError:
    """The error for a file in another encoding."""
    if codec_name(encoding) != "utf-8":
        # Saving it as UTF-8 would not help, and a saved model brings its study's encoding unseen.
        return FewlabelError(
            f"{path} is not {encoding} text, as dataset.encoding has it. Name this file's "
            "encoding: dataset.encoding=utf-8, cp1252, utf-16 or gb18030."
        )
    return FewlabelError(
        f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding: "
        "dataset.encoding=cp1252 (Western Windows), utf-16 (Excel's Unicode text) or gb18030 "
        "(Chinese)."
    )


def file_stem(path: str | Path) -> str:
    """A file's name without its endings: "screens" for screens.csv.gz."""
    return Path(_unpacked_name(Path(path))).stem


def source_name(frame: pd.DataFrame) -> str:
    """The name of a frame's file, with its sheet where there was a choice."""
    name, sheet = Path(frame.attrs["path"]).name, frame.attrs.get("sheet")
    return f"{name} (sheet '{sheet}')" if sheet else name


def has_column(frame: pd.DataFrame, name: str) -> bool:
    """Whether `get_column` would find anything under this name."""
    return bool(matching_names(name, frame.columns))


def get_column(frame: pd.DataFrame, name: str, key: str) -> pd.Series:
    """The column that the setting `key` names, whatever its letter case and spacing."""
    found = matching_names(name, frame.columns)
    if len(found) == 1:
        return frame[found[0]]
    path = frame.attrs["path"]
    if found:
        raise FewlabelError(f"{path}: '{name}' ({key}) could be any of {found}. Spell it exactly.")
    raise FewlabelError(
        f"{path} has no column '{name}' ({key}). {suggest(name, frame.attrs['names'])}"
    )


def locate(cells: pd.Series, position: int | np.integer) -> str:
    """Where a column's cell stands, for a message: the file, the row's number and the column."""
    if cells.attrs["path"] is None:
        return str(cells.name)  # A setting's value, which the name gives the key of.
    return f"{cells.attrs['path']}, row {cells.index[position]}, column '{cells.name}'"


def _unpacked_name(path: Path) -> str:
    return path.stem if path.suffix.lower() in PACKED_SUFFIXES else path.name


def _tidy(columns: dict[str, Any], numbers: np.ndarray, attrs: dict[str, Any]) -> pd.DataFrame:
    filled = np.zeros(len(numbers), dtype=bool)
    for name in columns:
        columns[name] = pc.utf8_trim_whitespace(pc.fill_null(columns[name], ""))
        filled |= pc.not_equal(columns[name], "").to_numpy()
    n_empty = int((~filled).sum())
    for name in columns:
        kept = columns[name].filter(filled) if n_empty else columns[name]
        columns[name] = pd.arrays.ArrowStringArray(kept)
    frame = pd.DataFrame(columns, index=numbers[filled], copy=False)
    frame.attrs = {**attrs, "n_empty": n_empty}
    return frame


def _text_table(columns: dict[str, list[str]]) -> pa.Table:
    return pa.table({name: pa.array(cells, pa.large_string()) for name, cells in columns.items()})


def _as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _shown_text(cell: Any) -> str:
    text = _as_text(cell.value)
    # A spreadsheet keeps the id 007 as the number 7 with the format "000".
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))
    return text


def _read_workbook(
    path: Path,
    expect: Sequence[str],
    header: bool,
    choose: Choose,
    n_rows: int | None,
    attrs: dict[str, Any],
) -> Cells:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except KeyError:
        raise FewlabelError(f"{path} is not an Excel workbook.") from None
    try:
        sheets = []
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Some programs store a wrong size.
            rows = ([_shown_text(cell) for cell in row] for row in sheet.iter_rows())
            head = list(islice(rows, HEAD_ROWS))
            if any(map(any, head)):
                at = find_header(head, expect) if header else -1
                # Of sheets with equally many of the names, notes are the one with fewer cells.
                n_cells = sum(bool(cell) for row in head[at + 1 :] for cell in row)
                sheets.append(((count_expected(head[at], expect), n_cells), at, head, rows, sheet))
        if not sheets:
            raise FewlabelError(f"{path} is empty.")
        _, at, head, rows, sheet = max(sheets, key=lambda found: found[0])
        attrs["sheet"] = sheet.title if len(sheets) > 1 else None
        body = list(islice(chain(head[at + 1 :], rows), n_rows))
    finally:
        workbook.close()
    names = unique_names(head[at] if header else [""] * max(map(len, head)))
    positions = {name: names.index(name) for name in choose(names)}
    columns = {n: [row[i] if i < len(row) else "" for row in body] for n, i in positions.items()}
    return _text_table(columns), np.arange(len(body)) + at + 2


def _read_parquet(path: Path, choose: Choose, n_rows: int | None) -> Cells:
    from pyarrow import parquet

    def as_text(column: pa.Array) -> pa.Array:
        if pa.types.is_nested(column.type):
            return pa.array(map(_as_text, column.to_pylist()), pa.large_string())
        return column.cast(pa.large_string())

    with parquet.ParquetFile(path) as file:
        stored = dict(
            zip(unique_names(file.schema_arrow.names), file.schema_arrow.names, strict=True)
        )
        if n_rows is None:
            check_file_size(path, file.metadata.num_rows)
        names = choose(list(stored))
        tables = [_text_table({name: [] for name in names})]
        for batch in file.iter_batches(
            n_rows or ROWS_PER_BATCH, columns=[stored[n] for n in names]
        ):
            tables.append(pa.table({name: as_text(batch[stored[name]]) for name in names}))
            if n_rows is not None:
                break
    table = pa.concat_tables(tables)
    return table, np.arange(len(table)) + 1


def _read_json_lines(path: Path, encoding: str, choose: Choose, n_rows: int | None) -> Cells:
    # Numbers stay as they are spelled, as in the other formats.
    decode = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=str, strict=False
    ).decode

    def parse(number: int, line: str) -> dict[str, Any]:
        try:
            record = decode(line) if line.strip() else {}
        except json.JSONDecodeError:
            record = None
        if not isinstance(record, dict):
            raise FewlabelError(
                f'{path}, row {number} is not JSON Lines: each line must be one {{"field": ...}}.'
            )
        return record

    def whole(value: object) -> str:
        """An export that shortens texts can leave half an emoji, which is no character."""
        return _as_text(value).encode(errors="replace").decode()

    tables: list[pa.Table] = []
    with open_text(path, encoding) as file:
        lines = islice(enumerate(file, start=1), n_rows)
        while records := [parse(*line) for line in islice(lines, ROWS_PER_BATCH)]:
            check_file_size(path, len(tables) * ROWS_PER_BATCH + len(records))
            names = choose(list(dict.fromkeys(chain.from_iterable(records))))
            tables.append(_text_table({n: [whole(r.get(n)) for r in records] for n in names}))
    if not tables:
        raise FewlabelError(f"{path} is empty.")
    table = pa.concat_tables(tables, promote_options="default")
    return table, np.arange(len(table)) + 1

"""From the bytes of a CSV or TSV file to rows of text."""

import csv
import io
import re
from itertools import islice

from geval._tools.tables.layout import Grid, plain_text
from geval._tools.tables.limits import MOST_BYTES, check_shape
from geval._tools.tables.messages import Notes, option, quote

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
# A table has too few words to tell one code page from another, so only one is on offer.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_GARBLED = re.compile(r"[À-ÿ]{4,20}|[^\0-\x7f]{6,20}|\w{0,20}[ÂÃ][\x80-¿]\w{0,20}")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 100_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)
_NAME_IT = f"Save it as CSV in UTF-8, or name its encoding with {option('encoding')}."


def read_delimited(
    content: bytes, notes: Notes, *, encoding: str | None, separator: str | None
) -> Grid:
    encoding = encoding or _encoding(content)
    text = _decode(content, encoding)
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], text[hint.end() :]
    # A spreadsheet that opens a file by the wrong separator pads each line with its own.
    padding = re.match(r".*([,;])\n", text)
    unpadded = re.sub(rf"(?m){padding[1]}+$", "", text) if padding else text
    separator = separator or _separator(unpadded)
    text = text if padding and padding[1] == separator else unpadded
    between = SEPARATORS.get(separator, repr(separator))
    notes.facts.append(f"The file is {encoding} text, with {between} between its cells.")
    if encoding == "Windows-1252" and (word := _GARBLED.search(text)):
        notes.warnings.append(f"Read as {encoding}, the file has {quote(word[0])}. {_NAME_IT}")
    # The parser takes no space between a closing quotation mark and the separator.
    text = re.sub(rf'(?m)" +(?={re.escape(separator)}|$)', '"', text)
    limit = csv.field_size_limit(MOST_BYTES)
    try:
        return _split(text, separator, csv.QUOTE_MINIMAL)
    finally:
        csv.field_size_limit(limit)


def _encoding(content: bytes) -> str:
    import chardet

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    if found["encoding"] is None:
        raise ValueError(f"The file is not text, Excel or Parquet. {_NAME_IT}")
    return found["encoding"].replace("ascii", "utf-8").replace("utf", "UTF").removesuffix("-SIG")


def _decode(content: bytes, encoding: str) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except LookupError:
        raise ValueError(
            f"Unknown encoding {encoding!r}. Use a name such as 'utf-8', 'cp1251' or 'shift_jis'."
        ) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"Line {line} of the file is not {encoding}. {_NAME_IT}") from None
    text = plain_text(text.replace("\ufeff", "").replace("\0", ""))
    if re.match(r'\s*(<[?!]|<html|<table|\[\s*[{\[]|\{\s*"|%PDF)', text, re.IGNORECASE):
        raise ValueError("The file holds JSON, HTML, XML or PDF. Save the table as CSV or Excel.")
    return text.rstrip("\x1a")


def _separator(text: str) -> str:
    import clevercsv

    sample = "".join(islice(io.StringIO(text[:_SAMPLE_CHARACTERS]), _SAMPLE_LINES))
    dialect = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    if dialect is None and sample.strip():
        raise ValueError(f"The file's separator is unclear. Name it with {option('separator')}.")
    return (dialect and dialect.delimiter) or ","  # one column has none


def _split(text: str, separator: str, quoting: int) -> Grid:
    # Strict, or a quotation mark that is never closed would swallow the rows after it.
    options = {"delimiter": separator, "quoting": quoting, "skipinitialspace": True, "strict": True}
    reader, grid, line = csv.reader(io.StringIO(text), **options), Grid(separator), 1  # type: ignore[arg-type]
    n_lines = text.count("\n")
    try:
        for row in reader:
            if len(grid.rows) < _SAMPLE_LINES:
                check_shape(n_lines - 1, len(row))
            grid.add(line, list(map(str.strip, row)))
            line = reader.line_num + 1
    except csv.Error:
        # Many programs write tabs with no quoting at all, and then the header has none.
        if separator == "\t" and quoting != csv.QUOTE_NONE and '"' not in text.partition("\n")[0]:
            return _split(text, separator, csv.QUOTE_NONE)
        raise ValueError(
            f"Line {line} has a quotation mark that is not closed at the end of its cell. "
            f'Close it, and write any quotation mark inside a quoted cell twice, as "".'
        ) from None
    return grid

"""Tables of labels, observations and relations, as people save them."""

from specstudio.io.tables.labels import checked_labels
from specstudio.io.tables.names import canonical_name, column_spellings, find_column
from specstudio.io.tables.read import read_meta, read_spellings, read_table
from specstudio.io.tables.times import time_column, times_as_mjd
from specstudio.io.tables.write import TABLE_FORMATS, table_format, write_results, write_table

__all__ = [
    "TABLE_FORMATS",
    "canonical_name",
    "checked_labels",
    "column_spellings",
    "find_column",
    "read_meta",
    "read_spellings",
    "read_table",
    "table_format",
    "time_column",
    "times_as_mjd",
    "write_results",
    "write_table",
]

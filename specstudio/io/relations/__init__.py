"""Relation tables: ours, out and back in, and those made elsewhere."""

from specstudio.io.relations.foreign import ColumnMapping, propose_mapping
from specstudio.io.relations.native import (
    BUILT_IN,
    is_relation_table,
    read_relations,
    relation_meta,
    relation_record,
    relation_table,
    relations_from_record,
    relations_from_table,
    shipped_relations,
    write_relations,
)

__all__ = [
    "BUILT_IN",
    "ColumnMapping",
    "is_relation_table",
    "propose_mapping",
    "read_relations",
    "relation_meta",
    "relation_record",
    "relation_table",
    "relations_from_record",
    "relations_from_table",
    "shipped_relations",
    "write_relations",
]

"""Relation tables: ours, out and back in, and those made elsewhere."""

from specstudio.io.relations.native import read_relations, write_relations

__all__ = ["read_relations", "write_relations"]

"""Running synthesis codes, and reading their line lists and atmospheres."""

"""Compiling LaTeX tables, and reading their rows as a reader would."""

import os
import re
import shutil
import subprocess

import pytest

A4 = r"\documentclass[a4paper]{article}\usepackage[margin=2.5cm]{geometry}"


def compile_tables(paths, preamble=A4):
    """With the packages that the first names. Returns TeX's complaints, and the labels with their numbers."""
    if not shutil.which("pdflatex") and "SPECSTUDIO_NEEDS_TEX" not in os.environ:
        pytest.skip("pdflatex is not installed (on Debian: texlive-latex-base)")
    folder, packages = paths[0].parent, re.match(r"% Needs (\S+})", paths[0].read_text())[1]
    body = "".join(f"Text.\n\n\\input{{{path.name}}}\\clearpage\n" for path in paths)
    (folder / "paper.tex").write_text(f"{preamble}{packages}\\begin{{document}}\n{body}\\end{{document}}\n")
    command = ["pdflatex", "-draftmode", "-no-shell-escape", "-interaction=batchmode", "paper.tex"]
    status = subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode
    log = (folder / "paper.log").read_text("latin-1")
    complaints = re.findall(r"(?m)^(?:!|Overfull|Missing character|.*Float too large).*", log)
    labels = dict(re.findall(r"\\newlabel\{(.+?)\}\{\{(\d+)\}", (folder / "paper.aux").read_text()))
    return complaints + [f"exit {status}"] * bool(status), labels


def printed_parts(path):
    """For each part, its lines of headings and its rows, as lists of cells."""
    parts = []
    for part in re.findall(r"(?s)\\begin\{(?:longtable|tabular)\}(.*?)\\end\{", path.read_text()):
        head = part.split("\\hline\\hline\n")[1].split("\\hline")[0]
        body = part.split("\\endfoot")[1] if "\\endfoot" in part else part.split("\\hline")[3]
        parts.append([[line[:-3].split(" & ") for line in text.split("\n") if line] for text in (head, body)])
    return parts


def number(cell):
    return float(re.sub(r"\\phantom\{.*\}|\$", "", cell))

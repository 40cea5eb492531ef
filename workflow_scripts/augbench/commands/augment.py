"""`augbench augment`: writes artificial rows for a file."""

from pathlib import Path
from typing import Any

from augbench.api import augmented, text_augmenter
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Reading
from augbench.corpus.writing import check_target, write_table
from augbench.errors import counted


def augment_file(
    source: Path,
    target: Path,
    how: Reading,
    method: str,
    copies: int,
    seed: int,
    language: str | None,
    settings: dict[str, Any],
) -> list[str]:
    """Returns what to tell the user."""
    augmenter = text_augmenter(method, copies, settings)
    check_target(target, source)
    rows = read_rows(source, how, labelled=False)
    made = augmented(augmenter, rows.frame, copies, seed, language, "auto")
    write_table(made.frame, target)
    counts = made.counts()
    kinds = {kind: counts[kind] for kind in ("new", "repeated", "unchanged")}
    kinds |= {f"rejected ({reason})": count for reason, count in counts["rejected"].items()}
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    listed += f"; {counts['flipped']:,} have the opposite label" if "flipped" in counts else ""
    return [*rows.notes, f"Wrote {counted(len(made.frame), 'row')} to {target}: {listed}."]

"""The command of an exported predict.py."""

import argparse
import json
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from augbench.common.errors import UserError, exit_with_message
from augbench.export.runtime import Predictor

BYTES_AT_ONCE = 2**18


def main(folder: Path, load: Callable[[Path], Predictor] = Predictor) -> None:
    parser = argparse.ArgumentParser(description="Prints a line of JSON for each line of text.")
    parser.add_argument(
        "file", nargs="?", help="UTF-8, a text per line. By default standard input."
    )
    parser.add_argument("--min-accuracy", type=float, help="Adds `accepted`. For example 0.95.")
    given = parser.parse_args()
    with exit_with_message(), warnings.catch_warnings(action="ignore", category=UserWarning):
        model, asked = load(folder), given.min_accuracy
        if asked is not None:
            print(model.promise(asked), file=sys.stderr)
        for texts in _lines(Path(given.file).open("rb") if given.file else sys.stdin.buffer):  # noqa: SIM115
            found = model.answer(filter(str.strip, texts), min_accuracy=asked)
            answers, keys = zip(*(own.tolist() for own in found), strict=True), found._fields
            for text in texts:
                values = next(answers) if text.strip() else (None, None, False)
                print(json.dumps(dict(zip(keys[: 2 + bool(asked)], values, strict=False))))
            sys.stdout.flush()


def _lines(stream: Any) -> Iterator[list[str]]:
    """Those that have arrived, so that a program at the other end of a pipe gets its answer."""
    done, rest = 0, b""
    while (more := stream.read1(BYTES_AT_ONCE)) or rest:
        whole, found, rest = (rest + (more or b"\n")).rpartition(b"\n")
        try:
            texts = whole.decode("utf-8-sig").split("\n") if found else []
        except UnicodeDecodeError as error:
            line = done + whole.count(b"\n", 0, error.start) + 1
            raise UserError(f"Line {line} is not UTF-8. Save the texts as UTF-8.") from None
        done += len(texts)
        yield [text.removesuffix("\r") for text in texts]

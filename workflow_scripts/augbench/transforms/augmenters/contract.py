"""What every text augmenter must do. `augbench check` and the tests both run this."""

import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pydantic import TypeAdapter

from augbench.common.errors import ERROR_PREFIX, UserError
from augbench.transforms.augmenters import AnyAugmenter
from augbench.transforms.augmenters.base import TextAugmenter
from augbench.transforms.augmenters.form import Form
from augbench.transforms.augmenters.generation import augment_rows

USUAL = (
    "My parcel is late and the courier lost the address.",
    "Please refund the big fee on my new card today!",
    "The login screen is locked again, help me reset the password.",
    "Is a quick delivery of the box a problem?",
    "The price on the invoice is about the money with the charge.",
    "My phone is new and the account code is lost.",
)
ODD = ("12345", "???", "ok", "👍", "我的卡被拒绝了", "a\nb\tc", "Größe  ändern , bitte", "nan")
FORMED = (
    "Hello team,\r\n\r\nItem:\tthe big box\nMy parcel is late\tand the code is lost\n",
    "Send the new [ORDER_NO] to {customer} with the invoice, and call {customer} before <DATE>",
    "The price of 12.50 is a problem for the 3 boxes in my parcel",
)
COPIES = 3


def copies_of(
    augmenter: TextAugmenter, texts: tuple[str, ...] = USUAL, copies: int = COPIES
) -> dict[tuple[str, int], str]:
    """By source and copy number."""
    rows = pd.DataFrame({"row_id": range(len(texts)), "text": texts, "label": "x"})
    made = augment_rows(augmenter, rows, copies, 0, "cpu", stored=False).frame
    return {(texts[row.source_id], row.copy): row.text for row in made.itertuples()}


def changes_some_texts(augmenter: TextAugmenter) -> str:
    """changes some texts"""
    changed = any(source != copy for (source, _), copy in copies_of(augmenter).items())
    return "" if changed else f"it left {len(USUAL)} English sentences as they were."


def repeats_itself(augmenter: TextAugmenter) -> str:
    """gives the same copies for the same seed"""
    fix = "Take all randomness from `rng`, and keep no state between texts."
    return _difference(copies_of(augmenter), copies_of(augmenter), fix)


def treats_rows_apart(augmenter: TextAugmenter) -> str:
    """gives the same copies in any order, batch and number"""
    parts = copies_of(augmenter, USUAL[:2:-1]) | copies_of(augmenter, USUAL[:3], copies=1)
    return _difference(parts, copies_of(augmenter), "A copy must depend on its own text alone.")


def takes_odd_texts(augmenter: TextAugmenter) -> str:
    """takes digits, emoji, Chinese, line breaks and single words"""
    count = len(copies_of(augmenter, ODD))
    return "" if count == COPIES * len(ODD) else f"it made {count} copies of {len(ODD)} texts."


def keeps_form(augmenter: TextAugmenter) -> str:
    """keeps tabs, line breaks, placeholders and numbers, or has the copy rejected"""
    for (source, _), copy in copies_of(augmenter, FORMED).items() if augmenter.guards_form else ():
        if fault := Form.of(source).fault_in(copy):
            return f"it {fault}: {source!r} became {copy!r}."
    return ""


def leaves_random_state(augmenter: TextAugmenter) -> str:
    """leaves the caller's random state alone"""
    before = random.getstate()
    copies_of(augmenter)
    return "" if random.getstate() == before else "it drew from `random`. Draw from `rng`."


def survives_json(augmenter: TextAugmenter) -> str:
    """has settings that survive JSON"""
    same = TypeAdapter(AnyAugmenter).validate_json(augmenter.model_dump_json()) == augmenter
    return "" if same else "use numbers, strings, booleans and tuples of them as settings."


def agrees_across_processes(augmenter: TextAugmenter, options: list[str]) -> str:
    """gives the same copies in another process"""
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "texts.parquet"), Path(folder, "copies.parquet")
        pd.DataFrame({"text": USUAL}).to_parquet(source)
        command = [sys.executable, "-m", "augbench", "augment", str(source), "--out", str(target)]
        environment = os.environ | {"PYTHONHASHSEED": "random"}
        done = subprocess.run([*command, *options], env=environment, capture_output=True, text=True)
        if done.returncode:
            return done.stderr.strip().rpartition("\n")[2].removeprefix(ERROR_PREFIX)
        made = pd.read_parquet(target)
    there = {(USUAL[row.source_id], row.copy): row.text for row in made.itertuples()}
    fix = "The order of a set and hash() differ between processes: sort first."
    return _difference(there, copies_of(augmenter), fix)


def _difference(
    some: dict[tuple[str, int], str], every: dict[tuple[str, int], str], fix: str
) -> str:
    for key, copy in some.items():
        if copy != every[key]:
            return f"copy {key[1]} of {key[0]!r} was {every[key]!r} and then {copy!r}. {fix}"
    return ""


#: Each returns what is wrong, or an empty string.
CONTRACT: tuple[Callable[[TextAugmenter], str], ...] = (
    changes_some_texts,
    repeats_itself,
    treats_rows_apart,
    takes_odd_texts,
    keeps_form,
    leaves_random_state,
    survives_json,
)


def checked(augmenter: TextAugmenter, options: list[str]) -> Iterator[tuple[str, str]]:
    """Each demand with its fault. `options` choose the augmenter for `augbench augment`."""
    checks: list[tuple[Callable, tuple]] = [(check, ()) for check in CONTRACT]
    for check, more in [*checks, (agrees_across_processes, (options,))]:
        try:
            yield str(check.__doc__), check(augmenter, *more)
        except UserError as error:
            yield str(check.__doc__), str(error)

"""Whole texts in another language, translated sentence by sentence."""

from collections.abc import Sequence
from functools import partial

from augbench.engines.hardware import Device
from augbench.engines.pretrained import kept
from augbench.engines.settings import View
from augbench.engines.translator import Hypothesis, Translator
from augbench.text.segmenting import sentences


def translated(
    texts: Sequence[str], view: View, device: Device, stored: bool = True
) -> tuple[list[str], int]:
    """The translations, and how many of them are empty or cut off. Such rows are kept."""
    assert view.translator is not None
    engine = kept(Translator, view.translator, view.precision, device)
    prefix = engine.prefix(view.source, view.target) if view.prefix is None else view.prefix
    pieces = [[prefix + text[start:end] for start, end in sentences(text)] for text in texts]
    distinct = list(dict.fromkeys(piece for own in pieces for piece in own))
    translate = partial(engine.stored, quiet=False) if stored else engine.afresh
    found = translate(distinct, view.beams)
    best = dict(zip(distinct, map(_best, found), strict=True))
    whole = [
        " ".join(best[piece].text for piece in own).strip() if own else text
        for text, own in zip(texts, pieces, strict=True)
    ]
    return whole, sum(not all(best[p].complete and best[p].text for p in own) for own in pieces)


def _best(found: list[Hypothesis]) -> Hypothesis:
    usable = [one for one in found if one.complete and one.text]
    return next(iter(usable or found), Hypothesis("", 0, False))

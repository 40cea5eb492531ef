"""Rasa's training data in YAML: the examples of each intent, less their entity markup."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from augbench.common.errors import UserError
from augbench.corpus.formats.grid import Row, in_blocks
from augbench.corpus.formats.source import Source
from augbench.corpus.records import Records, Request
from augbench.corpus.settings import Reading

#: The words in brackets, followed by an entity's name, an object or a list of objects.
ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]*\}\s*\])")


def is_rasa(path: Path, how: Reading) -> bool:
    """Tells such a file from a study."""
    return path.is_file() and any(re.match(r"[\"']?nlu\b", x) for x in Source(path, how).lines())


def read_rasa(source: Source, request: Request) -> Records:
    try:
        # Nodes know their lines, and leave an intent called `no` or `007` as it is.
        root = yaml.compose("".join(source.pieces()), yaml.CSafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise UserError(
            f"{source.path}, line {mark.line + 1 if mark else 1}: not valid YAML: "
            f"{getattr(error, 'problem', error)}."
        ) from None
    nlu = _keyed(root).get("nlu")
    if not isinstance(nlu, yaml.SequenceNode):
        raise UserError(f"{source.path} has no list `nlu`. Only Rasa's YAML is read as data.")
    items = [_keyed(item) for item in nlu.value]
    # An alias repeats a list at no cost in bytes.
    seen: set[int] = set()

    def rows() -> Iterator[Row]:
        for item in items:
            if "intent" in item and "examples" in item:
                if id(item["examples"]) in seen:
                    raise _fault(source, item["intent"].start_mark.line + 1, "repeats examples")
                seen.add(id(item["examples"]))
                intent = _scalar(source, item["intent"])
                for line, text in _examples(source, item["examples"]):
                    yield line, [ENTITY.sub(r"\1", text) if "[" in text else text, intent]

    return Records(["text", "intent"], in_blocks(rows(), request), tool="Rasa")


def _keyed(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value.lower(): value for key, value in pairs if isinstance(key.value, str)}


def _fault(source: Source, line: int, cause: str) -> UserError:
    return UserError(
        f"{source.path}, line {line}: {cause}. Under `examples: |`, write each text on a line "
        "of its own, after '- '."
    )


def _scalar(source: Source, node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _fault(source, node.start_mark.line + 1, "a list or mapping stands for a text")
    return node.value.strip()


def _examples(source: Source, node: yaml.Node) -> Iterator[tuple[int, str]]:
    if isinstance(node, yaml.SequenceNode):
        for example in node.value:
            yield example.start_mark.line + 1, _scalar(source, _keyed(example).get("text", example))
        return
    if getattr(node, "style", "") == ">" or not isinstance(node, yaml.ScalarNode):
        raise _fault(source, node.start_mark.line + 1, "the examples are no list")
    for line, text in enumerate(map(str.strip, node.value.split("\n")), node.start_mark.line + 2):
        if text.startswith("-"):
            yield line, text[1:].lstrip()
        elif text and not text.startswith("#"):
            raise _fault(source, line, "this is no example")

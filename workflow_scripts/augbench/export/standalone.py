"""Writes an exported folder's predict.py and requirements.txt."""

import ast
from importlib.metadata import version
from pathlib import Path

from augbench import __version__
from augbench.storage import atomic, paths

SCRIPT, REQUIREMENTS = "predict.py", "requirements.txt"
ALWAYS, FOR_ENCODERS = (
    ("numpy", "scipy", "regex", "mmh3", "safetensors"),
    ("ctranslate2", "tokenizers"),
)
ABOUT = f'''"""Predicts with the model in this folder, after `pip install -r {REQUIREMENTS}`.

    python predict.py [FILE] [--min-accuracy 0.95]

augbench {__version__} wrote this file. `augbench.load` never runs it.
"""
'''
START = '\n\nif __name__ == "__main__":\n    main(Path(__file__).parent{})\n'
THROUGH_AUGBENCH = """
from pathlib import Path

from augbench import load
from augbench.export.script import main
"""


def write_script(folder: Path, is_light: bool, has_encoder: bool) -> None:
    if is_light:
        code = joined("augbench.export.script") + START.format("")
        names = (*ALWAYS, *FOR_ENCODERS * has_encoder)
        needs = list(map(_requirement, names))
    else:
        code = THROUGH_AUGBENCH + START.format(", load")
        needs = ["# Install augbench first, as its README says.", f"augbench>={__version__}"]
    atomic.write_text(folder / SCRIPT, ABOUT + code)
    atomic.write_text(folder / REQUIREMENTS, "\n".join(needs) + "\n")


def _requirement(name: str) -> str:
    """From the release that made the model, and short of the next that may break its calls."""
    major, minor, *_ = version(name).split(".")
    # regex is numbered by the year.
    return f"{name}>={major}.{minor}" + f",<{int(major) + 1}" * (name != "regex")


def joined(module: str, seen: set[str] | None = None) -> str:
    """The module's source, after that of the modules of augbench that it imports."""
    seen = set() if seen is None else seen
    if module in seen:
        return ""
    seen.add(module)
    source = (paths.PACKAGE.parent / f"{module.replace('.', '/')}.py").read_text("utf-8")
    lines, before = source.split("\n"), []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("augbench."):
            before.append(joined(str(node.module), seen))
            for number in range(node.lineno - 1, node.end_lineno or 0):
                lines[number] = "\0"
    return "".join(before) + f"\n\n# {module}\n" + "\n".join(own for own in lines if own != "\0")

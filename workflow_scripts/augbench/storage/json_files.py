"""Reads the JSON files that a model's folder may or may not have."""

import json
from pathlib import Path
from typing import Any


def json_in(file: Path) -> Any:
    """Empty if there is no such file."""
    return json.loads(file.read_bytes()) if file.is_file() else {}

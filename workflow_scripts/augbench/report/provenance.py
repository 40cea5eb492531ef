"""What results were made with: package versions, model revisions and files' checksums."""

from collections.abc import Iterable
from typing import Any

FORMAT = 1


def provenance(receipts: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """A package has several versions if jobs ran in different environments."""
    versions: dict[str, set[str]] = {}
    models, files = {}, dict[str, str]()
    for receipt in receipts:
        for package, version in receipt["packages"].items():
            versions.setdefault(package, set()).add(version)
        files |= receipt.get("sha256", {})
        if receipt["stage"] == "download_model":
            models[receipt["name"]] = {key: receipt.get(key) for key in ("revision", "fingerprint")}
    packages = {package: sorted(found) for package, found in sorted(versions.items())}
    return {"format": FORMAT, "packages": packages, "models": models, "sha256": files}

"""Builds the environment of envs/gensim.yaml, and runs gensim's tasks in it."""

import asyncio
import json
import subprocess
from pathlib import Path

import yaml
from filelock import FileLock

from augbench.common.errors import UserError
from augbench.common.progress import say
from augbench.storage import atomic, paths

RECIPE = paths.WORKFLOW / "envs" / "gensim.yaml"
TASKS = Path(__file__).with_name("gensim_tasks.py")
STANDARD_ERROR = 2


class GensimError(Exception):
    """A task failed. The message is the last line of its traceback."""


def run_gensim(task: str, **arguments: object) -> None:
    """Calls a function of `gensim_tasks`, which reads and writes files."""
    command = [str(gensim_python()), "-I", str(TASKS), task, json.dumps(arguments, default=str)]
    done = subprocess.run(command, stdout=STANDARD_ERROR, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise GensimError(last[:200] or f"gensim ended with status {done.returncode}")


def gensim_python() -> Path:
    recipe, mirror = yaml.safe_load(RECIPE.read_bytes()), paths.mirror()
    if mirror and (supplied := mirror / recipe["name"] / "bin" / "python").is_file():
        return supplied
    folder = paths.cache("downloads") / recipe["name"]
    if not folder.is_dir():
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _build(recipe, folder)
    return paths.used(folder) / "bin" / "python"


def _build(recipe: dict, folder: Path) -> None:
    import rattler

    async def install(draft: Path) -> None:
        records = await rattler.solve(
            recipe["channels"],
            recipe["dependencies"],
            rattler.Gateway(cache_dir=folder.parent / ".channels"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            draft,
            cache_dir=draft.with_name("packages"),
            execute_link_scripts=False,
            show_progress=False,
            alternative_target_prefix=folder,
        )

    say("downloading gensim, which reads and trains word vectors")
    with atomic.replacing(folder) as draft:
        try:
            asyncio.run(install(draft))
        # rattler's errors share no base class.
        except Exception as error:
            raise UserError(
                f"Could not install gensim ({type(error).__name__}: {str(error)[:120]}). Check the "
                f"network and the disk, or run `conda env create -f {RECIPE} -p "
                f"${paths.MIRROR_VARIABLE}/{folder.name}`."
            ) from error

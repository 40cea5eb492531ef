"""What the Snakefile does around the jobs: loading the study, and the jobs' environment."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple, Self

from augbench.common.errors import UserError, exit_with_message, unknown
from augbench.storage import paths
from augbench.study.loading import load_study, read_settings
from augbench.workflow import folder, machine, warm
from augbench.workflow.needs import Needs
from augbench.workflow.plan import Plan
from augbench.workflow.specs import Specs

STAGE = (
    '"$PYTHON" -P -m augbench.workflow {params.spec:q} {output.receipt:q} {input:q} >{log:q} 2>&1'
)


class Invocation(NamedTuple):
    """All that is read from Snakemake's `workflow`, whose attributes it does not document."""

    study_files: list[Path]
    #: False in the process that runs a job on a cluster's node.
    is_main: bool
    #: Those that all jobs share, unless they go to a cluster.
    cores: int | None
    in_conda: bool

    @classmethod
    def of(cls, workflow: Any) -> Self:
        is_local = workflow.local_exec and workflow.is_main_process
        return cls(
            [Path(file).absolute() for file in workflow.overwrite_configfiles],
            workflow.is_main_process,
            workflow.cores if is_local else None,
            "CONDA" in {own.name for own in workflow.deployment_settings.deployment_method},
        )


class Driver:
    @exit_with_message()
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        """Takes Snakemake's two globals. On a cluster, each job makes one too."""
        machine.check_system()
        paths.pin_folders()
        files, is_main, self.cores, self.in_conda = Invocation.of(workflow)
        # `configfile:` would merge config.yaml into a user's study.
        self.file = files[-1] if files else paths.WORKFLOW / "config.yaml"
        settings = read_settings(self.file) | config
        settings["output"] = os.getenv(folder.OUTPUT_VARIABLE, settings.get("output", "results"))
        study = load_study(settings, self.file)
        if study.paper:
            from augbench.papers import PAPERS

            if study.paper not in PAPERS:
                raise UserError(f"{self.file}: paper: {unknown('paper', study.paper, PAPERS)}")
        self.output = study.output
        folder.check_owner(self.output, self.file)
        if is_main:
            folder.distrust_unrecorded(self.output)
        self.plan = Plan(study)
        self.specs = Specs(self.plan)
        self.needs = Needs(self.plan, self.cores)
        folder.pin_study(self.specs.digest(), is_main)
        # An installed package's own folder would bring the driver's libraries into conda.
        self.link = self.output / ".snakemake" / "code" / paths.PACKAGE.name
        self.variables = self._variables()

    def _variables(self) -> dict[str, str]:
        """Jobs run the driver's augbench, even in an environment of their own."""
        own = [self.link.parent] if self.in_conda else [paths.PACKAGE.parent] * paths.IN_CHECKOUT
        others = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
        return {
            "PYTHONPATH": os.pathsep.join(str(place.absolute()) for place in (*own, *others)),
            "PYTHON": "python" if self.in_conda else sys.executable,
            # glibc would hand large arrays back to the kernel after every step of a solver.
            "MALLOC_MMAP_THRESHOLD_": "33554432",
            "MALLOC_TRIM_THRESHOLD_": "268435456",
        }

    def shell_prefix(self) -> str:
        exports = (f"{name}={value}" for name, value in self.variables.items())
        return f"export {shlex.join(exports)}; ".replace("{", "{{").replace("}", "}}")

    @exit_with_message()
    def start(self) -> None:
        self.lock = folder.claim(self.output, self.file)
        if self.in_conda:
            self.link.parent.mkdir(exist_ok=True)
            self.link.unlink(missing_ok=True)
            self.link.symlink_to(paths.PACKAGE)
        elif self.cores:
            self.servers = warm.start([1, self.needs.wide, self.needs.widest], self.variables)

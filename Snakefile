# Does augmentation help? Runs config.yaml, or the study given with --configfile.

import os
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)
# In a checkout, the Snakefile and its jobs use the checkout's code.
sys.path.insert(0, str(ROOT / "workflow_scripts"))

from augbench import paths
from augbench.errors import exit_with_message
from augbench.stages import warm
from augbench.study import environment, folder, layout
from augbench.study.environment import STAGE
from augbench.study.loading import load_study, read_settings
from augbench.study.plan import Plan
from augbench.study.needs import Needs
from augbench.study.specs import Specs

# `configfile:` would merge config.yaml into a user's study.
STUDY_FILE = Path((workflow.overwrite_configfiles or [ROOT / "config.yaml"])[-1]).absolute()

IS_LOCAL = workflow.local_exec and workflow.is_main_process
with exit_with_message():
    paths.pin_folders()
    settings = read_settings(STUDY_FILE) | config
    settings["output"] = os.getenv(folder.OUTPUT_VARIABLE, settings.get("output", "results"))
    study = load_study(settings, STUDY_FILE)
    folder.check_owner(study.output, STUDY_FILE)
    plan = Plan(study)
    specs, needs = Specs(plan), Needs(plan, workflow.cores if IS_LOCAL else None)
    folder.pin_study(specs.digest(), workflow.is_main_process)

IN_CONDA = "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}
VARIABLES = environment.variables(IN_CONDA, study.output)
shell.prefix(environment.prefix(VARIABLES))
KEPT = []


# Rules then name files within the results folder, whatever its own path holds.
workdir: study.output


wildcard_constraints:
    dataset="[^/]+",
    classifier="[^/]+",
    augmenter="[^/]+",
    language="[a-z]+",
    shard=r"\d+of\d+",


rule all:
    default_target: True
    input:
        layout.REPORT,
        layout.VERDICT,
        layout.LEADERBOARD,
        layout.PROVENANCE,
        plan.files("read", layout.ROWS),
        plan.files("augment", layout.AUGMENTED),
        plan.files("train", layout.PREDICTIONS),
        plan.files("advise", layout.SUSPECTS),
        plan.files("export", layout.MODEL_CARD),
    message:
        "finish the study"


include: "rules/download.smk"
include: "rules/prepare.smk"
include: "rules/augment.smk"
include: "rules/train.smk"
include: "rules/report.smk"


onstart:
    with exit_with_message():
        KEPT.append(folder.claim(study.output, STUDY_FILE))
        if IN_CONDA:
            environment.link_code(study.output)
        elif IS_LOCAL:
            KEPT.extend(warm.start([1, needs.wide, needs.widest], VARIABLES))


onsuccess:
    if Path(layout.VERDICT).exists():
        logger.info(folder.closing_words(study.output))

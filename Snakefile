# Does augmentation help? Runs config.yaml, or the study given with --configfile.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# In a checkout, the Snakefile and its jobs use the checkout's code.
sys.path.insert(0, str(Path(workflow.basedir, "workflow_scripts")))

from augbench.workflow.driver import STAGE, Driver
from augbench.workflow import folder, layout

driver = Driver(workflow, config)
plan, specs, needs = driver.plan, driver.specs, driver.needs
shell.prefix(driver.shell_prefix())


# Rules then name files within the results folder, whatever its own path holds.
workdir: driver.output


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
        layout.EXPECTED,
        layout.CLASSES,
        layout.TABLE,
        layout.FIGURE,
        layout.PROVENANCE,
        layout.RECEIPT["report"],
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
    driver.start()


onsuccess:
    if Path(layout.VERDICT).exists():
        logger.info(folder.closing_words(driver.output))

"""The files of a results folder, as templates that rules and stages share."""

from augbench.study.arms import NONE
from augbench.transforms import BestOfOthers

REPORT = "report.html"
VERDICT = "verdict.txt"
LEADERBOARD = "leaderboard.csv"
#: With several data sets.
OVERALL, HEAD_TO_HEAD = "overall.csv", "head_to_head.csv"
#: With others beside them, for several data sets or sizes.
TABLE, FIGURE = "tables/leaderboard.tex", "figures/gains.pdf"
FURTHER_FOR_PAPER = ("tables/overall.tex", "figures/overall.pdf", "figures/sweep.pdf")
EXPECTED = "expected.csv"
CLASSES = "classes.csv"
PROVENANCE = "provenance.json"
SUPERSEDED = "superseded"
LEAK_AUDIT = "leak_audit.csv"
EPOCH_AUDIT = "epoch_audit.csv"
ROWS = "rows/{dataset}.parquet"
AUGMENTED = "augmented/{dataset}/{augmenter}.parquet"
TRANSLATIONS = "translations/{dataset}/{language}.parquet"
PREDICTIONS = "predictions/{dataset}/{classifier}/{augmenter}.parquet"
SUSPECTS = "suspects/{dataset}.csv"
#: The marks that the user has made in any list of suspects.
REVIEWED = "reviewed/{dataset}.csv"
MODEL = "models/{dataset}"
MODEL_CARD = "models/{dataset}/model.json"

SPLITS = "work/{dataset}/splits.npz"
UNLABELLED = "work/{dataset}/unlabelled.parquet"
TEXTS = "work/{dataset}/texts.parquet"
OUTCOMES = "work/{dataset}/outcomes/{classifier}/{augmenter}.npz"
AUDIT = "work/{dataset}/audit/{classifier}/{augmenter}.json"
SCORERS = "work/{dataset}/scorers/{classifier}.safetensors"
SUMMARY = "work/{dataset}/summary.json"
ADVICE = "work/{dataset}/advice.json"
EXPECTATION = "work/{dataset}/expectation.json"
#: The checksum of each list of suspects that was ever written.
SUSPECTS_WRITTEN = "work/{dataset}/suspects.sha256"
#: The labels that those lists showed, by a digest of the text.
SUSPECTS_LISTED = "work/{dataset}/suspects.json"
#: Digests of the exported model and of the texts that it was trained on.
TRAINED_ROWS = "work/{dataset}/trained.npz"

#: Each stage's jobs, by their wildcards.
JOBS = {
    "download": "{entry}",
    "download_model": "{model}",
    "read": "{dataset}",
    "preprocess": "{dataset}",
    "augment": "{dataset}/{augmenter}",
    "shard": "{dataset}/{augmenter}/{shard}",
    "translate": "{dataset}/{language}/{augmenter}",
    "encode": "{dataset}/{augmenter}",
    "train": "{dataset}/{classifier}/{augmenter}",
    "audit": "{dataset}/{classifier}/{augmenter}",
    "aggregate": "{dataset}",
    "advise": "{dataset}",
    "export": "{dataset}",
    "report": "study",
}
STAGES_OF_A_DATASET = [
    stage for stage, job in JOBS.items() if "{dataset}" in job and stage != "shard"
]
#: What a job took and what it found, as JSON. Written last.
RECEIPT = {stage: f"receipts/{stage}/{job}.json" for stage, job in JOBS.items()}
#: A data set as every stage after preprocessing reads it.
PREPARED = [ROWS, SPLITS, TEXTS, UNLABELLED, RECEIPT["read"]]
LOG = {stage: f"logs/{stage}/{job}.log" for stage, job in JOBS.items()}


def of_baseline(template: str) -> str:
    return template.replace("{augmenter}", NONE)


def of_best_arm(template: str) -> str:
    return template.replace("{augmenter}", BestOfOthers().name)

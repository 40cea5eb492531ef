import json
import os
from pathlib import Path

from augbench.corpus.writing import write_table
from augbench.experiment.advice import Advice
from augbench.experiment.audit import Audit
from augbench.experiment.expectation import Expectation
from augbench.papers import PAPERS
from augbench.report.bench import Bench
from augbench.report.expected import classes_table, expected_table
from augbench.report.findings import Augmented, Findings
from augbench.report.leaderboard import leaderboard
from augbench.report.leakage import audit_table
from augbench.report.page import render
from augbench.report.peeking import peek_table
from augbench.report.provenance import provenance
from augbench.report.wording import as_text
from augbench.storage import atomic
from augbench.study.grids import left_out
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.plan import Plan


def run(files: Files, study: Study) -> dict:
    plan = Plan(study)
    receipts, downloads = (
        [json.loads(files.declared(path).read_bytes()) for path in own]
        for own in (plan.receipts(), plan.downloads())
    )
    atomic.write_json(Path(layout.PROVENANCE), provenance(downloads + receipts))
    _set_aside_earlier_arms(plan)
    found = [_findings(files.of(name), study, receipts) for name in study.datasets]
    paper = PAPERS[study.paper](study, found) if study.paper else None
    bench = Bench(leaderboard(found, paper.columns if paper else None))
    write_table(bench.board, Path(layout.LEADERBOARD))
    # An earlier study's would pass for this one's.
    audits = {layout.LEAK_AUDIT: audit_table(found), layout.EPOCH_AUDIT: peek_table(found)}
    for name in (*audits, layout.OVERALL, layout.HEAD_TO_HEAD, *layout.FURTHER_FOR_PAPER):
        Path(name).unlink(missing_ok=True)
    if bench.is_pooled:
        write_table(bench.overall, Path(layout.OVERALL))
        write_table(bench.pairs, Path(layout.HEAD_TO_HEAD))
    for name, content in bench.for_paper().items():
        with atomic.replacing(Path(name)) as draft:
            draft.write_bytes(content)
    write_table(expected_table(found), Path(layout.EXPECTED))
    write_table(classes_table(found), Path(layout.CLASSES))
    for name, table in audits.items():
        if len(table):
            write_table(table, Path(name))
    page = render(study, found, receipts, bench, paper.section() if paper else "", paper)
    atomic.write_text(Path(layout.REPORT), page)
    atomic.write_text(Path(layout.VERDICT), as_text(study, found))
    return {}


def _set_aside_earlier_arms(plan: Plan) -> None:
    """Their rows and predictions would pass for those of the present data and study."""
    for stage, template in (("augment", layout.AUGMENTED), ("train", layout.PREDICTIONS)):
        current = set(map(Path, plan.files(stage, template)))
        for dataset in plan.study.datasets:
            every = template.format(dataset=dataset, classifier="[!.]*", augmenter="*")
            for file in set(Path().glob(every)) - current:
                os.renames(file, layout.SUPERSEDED / file)


def _findings(files: Files, study: Study, receipts: list[dict]) -> Findings:
    dataset, summary = files.dataset, files.summary
    own = [receipt for receipt in receipts if receipt["job"].get("dataset") == dataset]
    augmented = []
    for method in study.augmenters_of(dataset).values():
        if method.is_control:
            continue
        jobs = [receipt for receipt in own if receipt["job"].get("augmenter") == method.id]
        stage = "encode" if method.makes == "vectors" else "augment"
        made = next((r for r in jobs if r["stage"] == stage and "shard" not in r["job"]), {})
        fits = {r["job"]["classifier"]: r for r in jobs if r["stage"] == "train"}
        # The classifier that was chosen is the best judge of labels.
        judge = fits.get(summary.choice.classifier.id) or next(iter(fits.values()), {})
        augmented.append(
            Augmented(
                method,
                files.copies(method.id) if method.makes != "vectors" else None,
                made,
                judge.get("label_drift"),
                judge.get("survivors", []),
            )
        )
    audits = [files.input(layout.AUDIT, **r["job"]) for r in own if r["stage"] == "audit"]
    leaky = [arm for file in audits for arm in Audit.model_validate_json(file.read_bytes()).arms]
    return Findings(
        dataset,
        study.datasets[dataset],
        summary,
        files.rows,
        files.texts["text"].tolist(),
        files.texts["admitted"].to_numpy(),
        files.splits,
        files.language,
        augmented,
        [note for receipt in own for note in receipt.get("notes", [])] + left_out(study, dataset),
        own,
        {one.arm: one for one in leaky},
        {language: files.translations(language) for language in study.views_of(dataset)},
        Advice.model_validate_json(files.input(layout.ADVICE).read_bytes()),
        Expectation.model_validate_json(files.input(layout.EXPECTATION).read_bytes()),
    )

rule aggregate:
    input:
        rows=layout.ROWS,
        splits=layout.SPLITS,
        outcomes=plan.files_of_dataset("train", layout.OUTCOMES),
    output:
        summary=layout.SUMMARY,
        receipt=layout.RECEIPT["aggregate"],
    log:
        layout.LOG["aggregate"],
    group:
        "judge-{dataset}"
    conda:
        "../envs/augbench.yaml"
    threads: 1
    resources:
        **needs.of("aggregate"),
    params:
        spec=specs.of("aggregate"),
    message:
        "compare the arms of {wildcards.dataset}"
    shell:
        STAGE


rule advise:
    """With `update`, Snakemake leaves a list that the user has edited in place."""
    input:
        prepared=layout.PREPARED,
        summary=layout.SUMMARY,
        outcomes=plan.files_of_dataset("train", layout.OUTCOMES),
        earlier=plan.before_training,
    output:
        advice=layout.ADVICE,
        suspects=update(layout.SUSPECTS),
        receipt=layout.RECEIPT["advise"],
    log:
        layout.LOG["advise"],
    group:
        "judge-{dataset}"
    conda:
        "../envs/augbench.yaml"
    threads: needs.threads("advise")
    resources:
        **needs.of("advise"),
    params:
        spec=specs.of("advise"),
    message:
        "work out what to do next with {wildcards.dataset}"
    shell:
        STAGE


rule export:
    """With `update`, the last model stays in place until the new one is whole."""
    input:
        outcomes=plan.files_of_dataset("train", layout.OUTCOMES),
        prepared=layout.PREPARED,
        copies=plan.every_copy,
        earlier=plan.before_training,
    output:
        card=update(layout.MODEL_CARD),
        expectation=layout.EXPECTATION,
        receipt=layout.RECEIPT["export"],
    log:
        layout.LOG["export"],
    conda:
        "../envs/augbench.yaml"
    threads: needs.threads("export")
    resources:
        **needs.of("export"),
    params:
        spec=specs.of("export"),
    message:
        "export the model of {wildcards.dataset}"
    shell:
        STAGE


rule report_study:
    input:
        summaries=plan.files("aggregate", layout.SUMMARY),
        advice=plan.files("advise", layout.ADVICE),
        expectations=plan.files("export", layout.EXPECTATION),
        audits=plan.files("audit", layout.AUDIT),
        earlier=plan.before_report(),
    output:
        page=report(layout.REPORT, category="Results"),
        verdict=layout.VERDICT,
        leaderboard=report(layout.LEADERBOARD, category="Results"),
        expected=report(layout.EXPECTED, category="Results"),
        classes=report(layout.CLASSES, category="Results"),
        table=layout.TABLE,
        figure=layout.FIGURE,
        provenance=report(layout.PROVENANCE, category="Results"),
        receipt=layout.RECEIPT["report"],
    log:
        layout.LOG["report"],
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: 1
    resources:
        **needs.of("report"),
    params:
        spec=specs.of("report"),
    message:
        "write the report"
    shell:
        STAGE

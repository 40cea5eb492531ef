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
    conda:
        "../envs/augbench.yaml"
    params:
        spec=plan.spec("aggregate"),
    message:
        "compare the arms of {wildcards.dataset}"
    shell:
        STAGE


rule advise:
    input:
        summary=layout.SUMMARY,
    output:
        advice=layout.ADVICE,
        suspects=layout.SUSPECTS,
        receipt=layout.RECEIPT["advise"],
    log:
        layout.LOG["advise"],
    conda:
        "../envs/augbench.yaml"
    params:
        spec=plan.spec("advise"),
    message:
        "work out what to do next with {wildcards.dataset}"
    shell:
        STAGE


rule export:
    """With `update`, the last model stays in place until the new one is whole."""
    input:
        summary=layout.SUMMARY,
        texts=layout.TEXTS,
        copies=plan.files_of_dataset("augment", layout.AUGMENTED),
    output:
        card=update(layout.MODEL_CARD),
        receipt=layout.RECEIPT["export"],
    log:
        layout.LOG["export"],
    conda:
        "../envs/augbench.yaml"
    threads: lambda wildcards: MODEL_THREADS if plan.tunes(wildcards) else 1
    params:
        spec=plan.spec("export"),
    message:
        "export the model of {wildcards.dataset}"
    shell:
        STAGE


rule report_study:
    input:
        summaries=plan.files("aggregate", layout.SUMMARY),
        advice=plan.files("advise", layout.ADVICE),
        audits=plan.files("audit", layout.AUDIT),
        receipts=plan.receipts(),
    output:
        page=layout.REPORT,
        verdict=layout.VERDICT,
        leaderboard=layout.LEADERBOARD,
        receipt=layout.RECEIPT["report"],
    log:
        layout.LOG["report"],
    conda:
        "../envs/augbench.yaml"
    params:
        spec=plan.spec("report"),
    message:
        "write the report"
    shell:
        STAGE

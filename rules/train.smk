rule train:
    """All arms of one classifier and augmenter, on every split."""
    input:
        prepared=layout.PREPARED,
        copies=plan.copies,
        earlier=plan.before_training,
        scorers=layout.SCORERS,
    output:
        predictions=layout.PREDICTIONS,
        outcomes=layout.OUTCOMES,
        receipt=layout.RECEIPT["train"],
    log:
        layout.LOG["train"],
    wildcard_constraints:
        augmenter=AN_AUGMENTER,
    priority: needs.priority
    group:
        needs.bundle
    conda:
        "../envs/augbench.yaml"
    threads: needs.threads("train")
    resources:
        **needs.of("train"),
    params:
        spec=specs.of("train"),
    message:
        "train {wildcards.classifier} on {wildcards.dataset}, {wildcards.augmenter}"
    shell:
        STAGE


use rule train as train_baseline with:
    input:
        prepared=layout.PREPARED,
        earlier=plan.before_training,
    output:
        predictions=layout.of_baseline(layout.PREDICTIONS),
        outcomes=layout.of_baseline(layout.OUTCOMES),
        scorers=layout.SCORERS,
        receipt=layout.of_baseline(layout.RECEIPT["train"]),
    log:
        layout.of_baseline(layout.LOG["train"]),
    message:
        "train {wildcards.classifier} on {wildcards.dataset}"


use rule train as train_best with:
    input:
        prepared=layout.PREPARED,
        earlier=plan.before_best_arm,
    output:
        predictions=layout.of_best_arm(layout.PREDICTIONS),
        outcomes=layout.of_best_arm(layout.OUTCOMES),
        receipt=layout.of_best_arm(layout.RECEIPT["train"]),
    log:
        layout.of_best_arm(layout.LOG["train"]),
    threads: needs.threads("train_best")
    resources:
        **needs.of("train_best"),
    params:
        spec=specs.of("train_best"),
    message:
        "train {wildcards.classifier} on {wildcards.dataset}, with each fold's best augmenter"


rule audit:
    """The same arms with augmentation before the split. Only the report reads the result."""
    input:
        prepared=layout.PREPARED,
        copies=plan.copies,
        earlier=plan.before_training,
    output:
        scores=layout.AUDIT,
        receipt=layout.RECEIPT["audit"],
    log:
        layout.LOG["audit"],
    conda:
        "../envs/augbench.yaml"
    threads: needs.threads("audit")
    resources:
        **needs.of("audit"),
    params:
        spec=specs.of("audit"),
    message:
        "audit {wildcards.classifier} on {wildcards.dataset}, {wildcards.augmenter}"
    shell:
        STAGE

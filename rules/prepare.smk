rule read:
    """Read, check and split a data set. It goes first, as bad input should fail at once."""
    input:
        downloads=plan.downloads_to_read,
    output:
        rows=layout.ROWS,
        splits=layout.SPLITS,
        unlabelled=layout.UNLABELLED,
        receipt=layout.RECEIPT["read"],
    log:
        layout.LOG["read"],
    priority: 5
    # On all cores, so that no later job slips in before the downloads that come next.
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: workflow.cores
    resources:
        **needs.of("read"),
    params:
        spec=specs.of("read"),
    message:
        "read {wildcards.dataset}"
    shell:
        STAGE


rule preprocess:
    input:
        rows=layout.ROWS,
        read=layout.RECEIPT["read"],
        downloads=plan.downloads_to_preprocess,
    output:
        texts=layout.TEXTS,
        receipt=layout.RECEIPT["preprocess"],
    log:
        layout.LOG["preprocess"],
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: 1
    resources:
        **needs.of("preprocess"),
    params:
        spec=specs.of("preprocess"),
    message:
        "preprocess {wildcards.dataset}"
    shell:
        STAGE

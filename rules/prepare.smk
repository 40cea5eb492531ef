rule read:
    """Read, check and split a data set. It goes first, as bad input should fail at once."""
    input:
        downloads=plan.downloads_to_read,
    output:
        rows=layout.ROWS,
        splits=layout.SPLITS,
        receipt=layout.RECEIPT["read"],
    log:
        layout.LOG["read"],
    priority: 4
    # On all cores, so that no later job slips in before the downloads that come next.
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: workflow.cores
    params:
        spec=plan.spec("read"),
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
    conda:
        "../envs/augbench.yaml"
    params:
        spec=plan.spec("preprocess"),
    message:
        "preprocess {wildcards.dataset}"
    shell:
        STAGE

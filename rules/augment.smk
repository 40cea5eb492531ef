# Snakemake lowers this to --cores.
MODEL_THREADS = 8


rule augment:
    input:
        texts=layout.TEXTS,
        splits=layout.SPLITS,
        downloads=plan.downloads_to_augment,
    output:
        copies=layout.AUGMENTED,
        receipt=layout.RECEIPT["augment"],
    log:
        layout.LOG["augment"],
    priority: 1
    conda:
        "../envs/augbench.yaml"
    threads: lambda wildcards: MODEL_THREADS if plan.augments_with_model(wildcards) else 1
    params:
        spec=plan.spec("augment"),
    message:
        "augment {wildcards.dataset} with {wildcards.augmenter}"
    shell:
        STAGE


rule encode:
    """The vectors go into the store, where training jobs find them."""
    input:
        texts=layout.TEXTS,
        splits=layout.SPLITS,
        copies=plan.copies,
        earlier=plan.before_encoding,
    output:
        receipt=layout.RECEIPT["encode"],
    log:
        layout.LOG["encode"],
    priority: 1
    conda:
        "../envs/augbench.yaml"
    threads: MODEL_THREADS
    params:
        spec=plan.spec("encode"),
    message:
        "encode {wildcards.dataset}, {wildcards.augmenter}"
    shell:
        STAGE

# Snakemake lowers this to --cores.
MODEL_THREADS = 8
AN_AUGMENTER = r"(?!(?:none|best_arm)\.\w+$)[^/]+"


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


rule translate:
    input:
        rows=layout.ROWS,
        downloads=plan.downloads_to_translate,
    output:
        translations=layout.TRANSLATIONS,
        receipt=layout.of_baseline(layout.RECEIPT["translate"]),
    log:
        layout.of_baseline(layout.LOG["translate"]),
    priority: 1
    conda:
        "../envs/augbench.yaml"
    threads: MODEL_THREADS
    params:
        spec=plan.spec("translate"),
    message:
        "translate {wildcards.dataset} into {wildcards.language}"
    shell:
        STAGE


use rule translate as translate_copies with:
    input:
        texts=layout.TEXTS,
        translations=layout.TRANSLATIONS,
        copies=plan.copies,
    output:
        receipt=layout.RECEIPT["translate"],
    log:
        layout.LOG["translate"],
    wildcard_constraints:
        augmenter=AN_AUGMENTER,
    message:
        "translate {wildcards.augmenter}'s copies of {wildcards.dataset}"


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

AN_AUGMENTER = r"(?!(?:none|best_arm)\.\w+$)[^/]+"


rule augment:
    input:
        prepared=layout.PREPARED,
        earlier=plan.before_augmenting,
        shards=plan.shards,
    output:
        copies=layout.AUGMENTED,
        receipt=layout.RECEIPT["augment"],
    log:
        layout.LOG["augment"],
    priority: 1
    conda:
        "../envs/augbench.yaml"
    threads: needs.threads("augment")
    resources:
        **needs.of("augment"),
    params:
        spec=specs.of("augment"),
    message:
        "augment {wildcards.dataset} with {wildcards.augmenter}"
    shell:
        STAGE


use rule augment as augment_locally with:
    wildcard_constraints:
        augmenter=plan.local_augmenters(),
    # Ahead of the models, so that a bad file of copies shows before any long work.
    priority: 2


localrules:
    augment_locally,


ruleorder: augment_locally > augment


use rule augment as augment_shard with:
    input:
        prepared=layout.PREPARED,
        earlier=plan.before_augmenting,
    output:
        receipt=layout.RECEIPT["shard"],
    log:
        layout.LOG["shard"],
    message:
        "augment {wildcards.dataset} with {wildcards.augmenter}, part {wildcards.shard}"


rule translate:
    input:
        rows=layout.ROWS,
        read=layout.RECEIPT["read"],
        downloads=plan.downloads_to_translate,
    output:
        translations=layout.TRANSLATIONS,
        receipt=layout.of_baseline(layout.RECEIPT["translate"]),
    log:
        layout.of_baseline(layout.LOG["translate"]),
    priority: 1
    conda:
        "../envs/augbench.yaml"
    threads: needs.threads("translate")
    resources:
        **needs.of("translate"),
    params:
        spec=specs.of("translate"),
    message:
        "translate {wildcards.dataset} into {wildcards.language}"
    shell:
        STAGE


use rule translate as translate_copies with:
    input:
        prepared=layout.PREPARED,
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
        prepared=layout.PREPARED,
        earlier=plan.before_encoding,
    output:
        receipt=layout.RECEIPT["encode"],
    log:
        layout.LOG["encode"],
    priority: 1
    group:
        "encode-{dataset}"
    conda:
        "../envs/augbench.yaml"
    threads: needs.threads("encode")
    resources:
        **needs.of("encode"),
    params:
        spec=specs.of("encode"),
    message:
        "encode {wildcards.dataset}, {wildcards.augmenter}"
    shell:
        STAGE

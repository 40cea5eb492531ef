# Downloads run early and alone, so that a missing model stops the run before any long work.


rule download:
    output:
        receipt=layout.RECEIPT["download"],
    log:
        layout.LOG["download"],
    priority: 3
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: workflow.cores
    resources:
        **needs.of("download"),
    params:
        spec=specs.of("download"),
    message:
        "download {wildcards.entry}"
    shell:
        STAGE


rule download_model:
    output:
        receipt=layout.RECEIPT["download_model"],
    log:
        layout.LOG["download_model"],
    priority: 4
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: workflow.cores
    resources:
        **needs.of("download_model"),
    params:
        spec=specs.of("download_model"),
    message:
        "get the model {wildcards.model}"
    shell:
        STAGE


rule fetch:
    """What `augbench fetch` asks for."""
    input:
        plan.downloads(),
    message:
        "finish the downloads"

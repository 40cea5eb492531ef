# Downloads run early and alone, so that a missing model stops the run before any long work.


rule download:
    output:
        receipt=layout.RECEIPT["download"],
    log:
        layout.LOG["download"],
    priority: 2
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: workflow.cores
    params:
        spec=plan.spec("download"),
    message:
        "download {wildcards.entry}"
    shell:
        STAGE


rule download_model:
    output:
        receipt=layout.RECEIPT["download_model"],
    log:
        layout.LOG["download_model"],
    priority: 3
    localrule: True
    conda:
        "../envs/augbench.yaml"
    threads: workflow.cores
    params:
        spec=plan.spec("download_model"),
    message:
        "get the model {wildcards.model}"
    shell:
        STAGE

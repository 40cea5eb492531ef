"""All that Snakemake sees: the jobs, their specs and needs, and a stage for each rule."""

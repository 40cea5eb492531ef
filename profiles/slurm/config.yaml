# docs/clusters.md explains these, and how to add your account and partitions.
executor: slurm
jobs: 50
# The most cores of one submission. Bundled jobs beyond that run one after another.
cores: 8
# Downloads, reading, word edits and the report run on the login node.
local-cores: 2
# Memory and time double with each attempt.
retries: 2
latency-wait: 60

# Overrides --profile, so it holds no machine limits.
scheduler: greedy
show-failed-logs: true
# The same command resumes after a kill. The Snakefile takes a lock that ends with the process.
rerun-incomplete: true
nolock: true

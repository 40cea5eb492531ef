# Kesgin and Amasyali (2024) in full: for a GPU or a cluster.
# docs/kesgin2024.md describes the protocol.
paper: kesgin2024
output: ../results-kesgin2024

datasets:
  ag_news: {sample: 6000}
  airline: {sample: 6000}
  dbpedia_14: {sample: 6000}
  emotion: {sample: 6000}
  imdb: {sample: 6000}
  news: {sample: 6000}
  rotten_tomatoes: {catalog: mr, sample: 6000}
  tweet_eval_offensive: {sample: 6000}
  twitsent:
    sample: 5000
    evaluation: {train: 500, test: 4000, repeats: 20, resample: false, twice_real: true, validation: 0, noisy: false, epoch_audit: true}
  yahoo: {sample: 6000}

preprocessing: [lower, {name: truncate, characters: 300}]
encoder: google-bert/bert-base-uncased

# `faithful` is the paper's algorithm, without augbench's care for codes, negators and case.
augmenters:
  - {name: rd, faithful: true}
  - {name: sr, faithful: true}
  - {name: ri, faithful: true}
  - {name: rs, faithful: true}
  - {name: aeda, faithful: true}
  - {name: w2v, faithful: true}
  - {name: back_translation, faithful: true}
  - {name: bert_imf, faithful: true}
  - {name: tiny_imf, faithful: true}
  - {name: gpt2, faithful: true}
  - {name: noise, sd: 1}
  - mixup
  - dropout

copies: [1, 3]
keep: [1.0, 0.75, 0.5]
sequences: [vanilla, adf, adm, ada, cl, randcl, anticl, ccl, mccl, short]
# As in the paper's pseudocode, 30 rounds, which are 16.5 passes. `short` trains plainly for as long.
curriculum: {count: rounds}

# Equal epochs and final weights. To give every arm the baseline's updates, use `budget: updates`.
classifiers:
  - {name: mlp, budget: epochs, epochs: 30, input_length: null}
evaluation: {train: 1000, test: 4000, repeats: 20, resample: false, twice_real: true, validation: 0, noisy: false, epoch_audit: true}
metric: accuracy
learning_curve: false

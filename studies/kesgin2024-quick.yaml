# The same grid on two small samples, in about 10 minutes on 2 cores.
# T5 stands in for OPUS-MT, and 44,000 word vectors for all of Google News'.
paper: kesgin2024
output: ../results-kesgin2024-quick

datasets:
  rotten_tomatoes: {catalog: mr, sample: 300}
  trec: {sample: 300}

preprocessing: [lower, {name: truncate, characters: 300}]
encoder: google-bert/bert-base-uncased

# `faithful` is the paper's algorithm, without augbench's care for codes, negators and case.
augmenters:
  - {name: rd, faithful: true}
  - {name: sr, faithful: true}
  - {name: ri, faithful: true}
  - {name: rs, faithful: true}
  - {name: aeda, faithful: true}
  - {name: w2v, faithful: true, vectors: word2vec_sample}
  - {name: back_translation, faithful: true, forward: google-t5/t5-small, backward: google/flan-t5-base}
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
evaluation: {train: 48, test: 204, repeats: 5, resample: false, twice_real: true, validation: 0, noisy: false, epoch_audit: true}
metric: accuracy
learning_curve: false

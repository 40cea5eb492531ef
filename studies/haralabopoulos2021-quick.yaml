# The same methods and audit on small samples, in under 10 minutes on 2 cores.
# Emotion and Subj stand in for the paper's data, and 44,000 word vectors for GloVe.
paper: haralabopoulos2021
output: ../results-haralabopoulos2021-quick

preprocessing: [contractions, strip, lower, stop_words, min_length, lemmas]

datasets:
  emotion: {largest_classes: 2, sample: 800, multi_label: true, opposites: {joy: sadness}}
  subj:
    sample: 800
    multi_label: true
    preprocessing: [contractions, strip, lower, stop_words, min_length, lemmas, {name: tfidf_filter, keep: 0.5}, min_length]
    augmenters: [permutation]
  subj_unfiltered: {catalog: subj, sample: 800, multi_label: true, augmenters: []}

augmenters:
  - {name: permutation, faithful: true}
  - {name: rd_one, faithful: true}
  - {name: sr_one, faithful: true, vectors: word2vec_sample}
  - {name: rsi, faithful: true, vectors: word2vec_sample}
  - {name: antonym, faithful: true}
  - {name: negation, faithful: true}
copies: [1]

# In the paper's batches of 128, so few rows give too few updates to learn anything.
classifiers:
  - {name: bilstm, budget: epochs, epochs: 4, batch: 16}
evaluation: {folds: 10, folds_run: 2, repeats: 1, validation: 0, noisy: false, leak_audit: true}
metric: label_accuracy
threshold: 0.5
learning_curve: false

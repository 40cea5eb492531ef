# The leak audit of docs/haralabopoulos2021.md: the paper's protocol on three of its ten folds.
paper: haralabopoulos2021
output: ../results-haralabopoulos2021-leaks

preprocessing: [contractions, strip, lower, stop_words, min_length, lemmas]
datasets:
  semeval: {catalog: semeval2018_ec}
  pemo: {multi_label: true}
augmenters:
  - {name: permutation, faithful: true}
copies: [1]
classifiers:
  - {name: bilstm, budget: epochs, epochs: 10}
evaluation: {folds: 10, folds_run: 3, repeats: 1, validation: 0, noisy: false, leak_audit: true}
metric: label_accuracy
threshold: 0.5
learning_curve: false

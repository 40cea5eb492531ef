# Wang et al. (2020) in full, with the controls that it lacks: for a GPU or a cluster.
# docs/wang2020.md describes the protocol.
paper: wang2020
output: ../results-wang2020

# All but trec come in lower case.
datasets:
  mr: {}
  cr: {}
  subj: {}
  trec: {evaluation: &given {split: given, repeats: 10, validation: 0.1, refit: false, noisy: false}}
  sst1: {evaluation: *given}

# The paper trains Chinese and Dutch vectors on Wikipedia. For that, add `vectors: {corpus: FILE}`
# with a text per line. Without it they are trained on the training rows, and the report says so.
languages:
  en: {vectors: word2vec-google-news-300}
  zh: {translator: Helsinki-NLP/opus-mt-en-zh, prefix: ">>cmn_Hans<< "}
  nl: {translator: Helsinki-NLP/opus-mt-en-nl}

# Each gives S+T, and its first stage S and T.
classifiers:
  - &paper {name: consensus, budget: epochs, lower: false, id: zh_rand, view: zh, variant: rand}
  - {<<: *paper, id: zh_static, view: zh, variant: static}
  - {<<: *paper, id: zh_non-static, view: zh, variant: non-static}
  - {<<: *paper, id: zh_multichannel, view: zh, variant: multichannel}
  - {<<: *paper, id: nl_rand, view: nl, variant: rand}
  - {<<: *paper, id: nl_static, view: nl, variant: static}
  - {<<: *paper, id: nl_non-static, view: nl, variant: non-static}
  - {<<: *paper, id: nl_multichannel, view: nl, variant: multichannel}

augmenters: []
evaluation: {folds: 10, repeats: 1, validation: 0.1, refit: false, noisy: false}
metric: accuracy
learning_curve: false

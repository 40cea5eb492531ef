# The four variants and the controls on a sample of questions, in under 10 minutes on 2 cores.
# German from T5 stands in for OPUS-MT's languages, and 44,000 word vectors for all of Google News'.
paper: wang2020
output: ../results-wang2020-quick

datasets:
  trec: {sample: 1000}

languages:
  en: {vectors: word2vec_sample}
  de: {translator: google-t5/t5-small, beams: 1}

classifiers:
  - &paper {name: consensus, budget: epochs, lower: false, id: de_rand, view: de, variant: rand}
  - {<<: *paper, id: de_static, view: de, variant: static}
  - {<<: *paper, id: de_non-static, view: de, variant: non-static}
  - {<<: *paper, id: de_multichannel, view: de, variant: multichannel}

augmenters: []
evaluation: {split: given, repeats: 3, validation: 0.1, refit: false, noisy: false}
metric: accuracy
learning_curve: false

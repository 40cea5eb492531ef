# Haralabopoulos et al. (2021) in full, with a leak audit: for a GPU or a cluster.
# docs/haralabopoulos2021.md describes the protocol. You must supply mpst and robo, or they are left out.
paper: haralabopoulos2021
output: ../results-haralabopoulos2021

preprocessing: [contractions, strip, lower, stop_words, min_length, lemmas]

# `multi_label` gives data with one label a row the paper's sigmoid outputs and per-label accuracy.
datasets:
  mpst:
    preprocessing: &filtered [contractions, strip, lower, stop_words, min_length, lemmas, tfidf_filter, min_length]
    augmenters: &keeping [permutation, rd_one, sr_one, rsi]
  semeval: {catalog: semeval2018_ec, augmenters: *keeping}
  toxic: {preprocessing: *filtered, augmenters: *keeping}
  isear: {catalog: enisear, multi_label: true, augmenters: *keeping}
  ag: {catalog: ag_news_train, multi_label: true, preprocessing: *filtered, augmenters: *keeping}
  robo: {multi_label: true, augmenters: *keeping}
  crowd: {multi_label: true, preprocessing: *filtered, augmenters: *keeping}
  pemo: {multi_label: true, augmenters: *keeping}

  # The opposite-class subsets lose labels, but no rows.
  crowd_b:
    catalog: crowd
    classes: [sadness, happiness, hate, love, boredom, fun]
    opposites: {sadness: happiness, hate: love, boredom: fun}
    preprocessing: *filtered
    augmenters: &reversing [permutation, antonym, negation]
  semeval_b:
    catalog: semeval2018_ec
    classes: [joy, sadness, fear, anger, trust, disgust, anticipation, surprise, optimism, pessimism]
    opposites: {joy: sadness, fear: anger, trust: disgust, anticipation: surprise, optimism: pessimism}
    augmenters: *reversing
  pemo_b:
    catalog: pemo
    classes: [joy, sadness, fear, anger, trust, disgust, anticipation, surprise]
    opposites: {joy: sadness, fear: anger, trust: disgust, anticipation: surprise}
    augmenters: *reversing

  # Baselines without the tf-idf filter, to show its effect.
  mpst_unfiltered: {catalog: mpst, augmenters: []}
  toxic_unfiltered: {catalog: toxic, augmenters: []}
  ag_unfiltered: {catalog: ag_news_train, multi_label: true, augmenters: []}
  crowd_unfiltered: {catalog: crowd, multi_label: true, augmenters: []}

# `faithful` is the paper's algorithm, without augbench's care for codes, negators and inflection.
augmenters:
  - {name: permutation, faithful: true}
  - {name: rd_one, faithful: true}
  - {name: sr_one, faithful: true}
  - {name: rsi, faithful: true}
  - {name: antonym, faithful: true, flipped: 0.025}
  - {name: negation, faithful: true, flipped: 0.025}
copies: [1]

# Ten epochs whatever the number of rows, and final weights.
classifiers:
  - {name: bilstm, budget: epochs, epochs: 10}
evaluation: {folds: 10, repeats: 1, validation: 0, noisy: false, leak_audit: true}
metric: label_accuracy
threshold: 0.5
learning_curve: false

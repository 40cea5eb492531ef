# The default study: `make run`, or `snakemake --cores 4`. docs/reference.md lists every key.
# Only `datasets` is required.

datasets:
  trec: {sample: 1000}  # from data/catalog.yaml
  # tickets: {path: tickets.csv, text: body, label: queue, unlabelled: more.csv}

preprocessing: []  # steps such as contractions, lower, lemmas, tfidf_filter

augmenters:
  - names  # a row for each class's name
  - self_training  # needs unlabelled texts
  - eda
  # - typos
  # - gpt2  # a 550 MB download, then up to a minute per 1,000 copies on 2 cores
  # - back_translation  # two models of about 300 MB, then minutes per 1,000 rows on 2 cores
  # - {name: rd, id: rd_heavy, rate: 0.3}

copies: [1]  # artificial rows per real row
keep: [1.0]  # the loss filter's share
sequences: [vanilla]
classifiers: [blend]  # also tuned (minutes slower), tfidf, linear, mlp, bilstm, textcnn
encoder: intfloat/e5-small-v2  # any hub name or folder

evaluation: {folds: 5, repeats: 5}  # or {train, test, repeats}, or {split: given, repeats}
metric: auto  # macro F1 if the largest class is over 3 times the smallest, else accuracy
seed: 0
output: results

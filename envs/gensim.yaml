# gensim has no wheel for current Pythons, so it runs in an environment of its own, which augbench
# builds when it first needs word vectors. Change the name with the versions.
name: gensim-4.4
channels:
  - conda-forge
dependencies:
  - python=3.14
  - gensim=4.4

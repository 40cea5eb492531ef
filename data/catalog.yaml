# Every data set and lexical resource that augbench downloads. docs/cache.md explains the keys.
#
# stop_words.txt, beside this file, is NLTK's English list (after Porter's Snowball list, BSD
# licence) without its contractions. It is not downloaded because NLTK's copy changes.

trec:
  about: Questions in 6 classes; 5,452 to train on and 500 to test on.
  credit: Li and Roth 2002
  licence: none stated
  files:
    train.txt: 9e4c8bdcaffb96ed61041bd64b564183d52793a8e91d84fc3a8646885f466ec3
    test.txt: 033f22c028c2bbba9ca682f68ffe204dc1aa6e1cf35dd6207f2d4ca67f0d0e8e
  sources:
    - url: https://cogcomp.seas.upenn.edu/Data/QA/QC/
      names: {train.txt: train_5500.label, test.txt: TREC_10.label}
    - url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/qc.zip
      folder: qc/
    - conda: &nltk_data
        channel: conda-forge
        subdir: linux-64
        spec: nltk_data ==2022.05.27
        sha256: d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e
      folder: lib/nltk_data/corpora/qc/
  read:
    path: train.txt
    test: test.txt
    encoding: latin-1
    pattern: '(?P<label>[A-Z]+):(?P<fine>\S+) (?P<text>.*)'
    text: text
    label: label
    language: en

wordnet:
  about: WordNet 3.0, for synonyms and lemmas.
  credit: Miller 1995; Princeton University
  licence: WordNet 3.0 licence
  files:
    lexnames: 4767e2a1c6e68c1a93aa6b7c4ef7ebe9a815b50d7d5aac2788696f2cf3633bf1
    cntlist.rev: a198580b8f705fa02797bba8b13e5cbe4a9f9f40cb1697e774c7fc6a5865b035
    index.sense: 68b3a468cddfd8e92134b9b0624339a02a1b837159243c297c5f138a3d618392
    LICENSE: 7731175a77952e259390b496fab905e57118b8d19ad3a8383c67eee724ff443f
    index.adj: 42f58dda2c7cff66eb8fa55ba62e0a873a9b3f43c878e8201108f5dab6dcff28
    index.adv: 6f5465ed5758fe9c8a2f7ec17b1300f3aa875756c70ff7cba162f7e71bcf88ea
    index.noun: a490d99d93d017bf4822fe2f0ffa51fd73911ce271dc7535fade21f8814b5a04
    index.verb: c7c79b558d787f1e31c6f8b3eeadb8fcbb26a64545ecc1241e21d9b61f95ee8e
    data.adj: f24b635368be441501c9b8001e9271fd3b30b203f00d91e332979e6f8fe35646
    data.adv: e66dbbda0e0359e41b7f225bff71dd0c263dc7c66c1b61abc9ba334973d92979
    data.noun: 489f145e0f68877c0be5bd0eb4117adaaac52f38f6204eb8d85dbe2158b614cc
    data.verb: 29cc96ed80c9f47d94fe75e332a9df80f4b1c737205f92d2f433d63c6da2ab51
    adj.exc: 8824cc24bbedd797b9702316b27f07cd4c2b76b629539f0a1276f03926758016
    adv.exc: e7291461b629abfe63301bbe1998cee09fd575ed7107abd7ea9763adb05bf0a8
    noun.exc: 2b5d675c380b39ecf595af9fa9d4e7feb1d58c643b0bff08c40ed5bfe41fab7a
    verb.exc: dbbcf9a601b2d77e934e413b91d90e88ec7f933a8b77cfc00602a923b891b42c
  sources:
    - url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip
      folder: wordnet/
    - conda: *nltk_data
      folder: lib/nltk_data/corpora/wordnet/

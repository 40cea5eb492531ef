# Every data set and lexical resource that augbench downloads. docs/cache.md explains the keys.
#
# published/ holds the papers' figures as printed, errors included, under augbench's names.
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
        shortcuts: [
          [1834440, 6039035], [1834440, 6040571], [113862242, 8147708], [113862242, 8474876],
          [156722795, 1360998], [159812206, 2393134], [172737509, 1262099], [177746064, 33250185],
          [177746064, 33273225], [177746064, 33375113], [177746064, 33452937], [194264617, 1013433],
          [194264617, 3492537], [201849774, 3937146], [204025042, 11876311], [204025042, 13454295],
          [221216076, 807153], [221216076, 4821233], [234966921, 6883422], [249923772, 2223808],
          [274392543, 16023805], [454394268, 21786639]]
      folder: lib/nltk_data/corpora/qc/
  read:
    path: train.txt
    test: test.txt
    encoding: latin-1
    pattern: '(?P<label>[A-Z]+):(?P<fine>\S+) (?P<text>.*)'
    text: text
    label: label
    language: en
    descriptions:
      {ABBR: abbreviation, DESC: description, ENTY: entity, HUM: human being, LOC: location, NUM: numeric value}

mr:
  about: Sentences from film reviews, positive or negative; 10,662 rows. Also known as rotten_tomatoes.
  credit: Pang and Lee 2005
  licence: none stated
  files:
    rt-polarity.neg: 614274f81185a850e5a88d533d4679f916d6f62e9af6f0b4ec71fb94bf466ea5
    rt-polarity.pos: c2dc6b2f55bcf725725372916287cc3f8f9b19402edaa9167de5287cb3ade421
  sources:
    - url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/sentence_polarity.zip
      folder: sentence_polarity/
    - conda: *nltk_data
      folder: lib/nltk_data/corpora/sentence_polarity/
  assemble:
    - {texts: rt-polarity.neg, label: negative}
    - {texts: rt-polarity.pos, label: positive}
  read: {path: all.jsonl, text: text, label: label, language: en}

ag_news:
  about: News in 4 topics; the 7,600 rows of the test split.
  credit: Zhang, Zhao and LeCun 2015; A. Gulli's corpus
  licence: non-commercial use
  files:
    test.csv: 521465c2428ed7f02f8d6db6ffdd4b5447c1c701962353eb2c40d548c3c85699
  sources:
    - url: https://raw.githubusercontent.com/mhjabreel/CharCnn_Keras/555590db42/data/ag_news_csv/
  read:
    {path: test.csv, header: false, text: [1, 2], label: 0, language: en,
     descriptions: &news {1: world, 2: sports, 3: business, 4: science and technology}}

dbpedia_14:
  about: Wikipedia abstracts in 14 classes; a sample of 5,000 rows, with labels renumbered.
  credit: Zhang, Zhao and LeCun 2015; Lehmann et al. 2015
  licence: CC BY-SA 3.0 and GFDL
  files:
    test.csv: fb256b4ed9038a5ad8eb98ad4d847748fe8179a34ee426937a3c79e4898ef608
  sources:
    - url: https://raw.githubusercontent.com/J-zin/DHIM/477e226cdc/data/dbpedia/
  read:
    {path: test.csv, header: false, text: 1, label: 0, language: en,
     descriptions: {1: artist, 2: company, 3: office holder, 4: building, 5: village, 6: plant,
       7: educational institution, 8: animal, 9: album, 10: written work, 11: natural place,
       12: means of transportation, 13: athlete, 14: film}}

emotion:
  about: Tweets in 6 emotions; 16,000 rows.
  credit: Saravia et al. 2018
  licence: educational and research purposes only
  files:
    twitter_multi_class_sentiment.csv: 890f027b34fc18a2e8ff30ce16fcfdfda50e1bada8299713df0d27fe5a70479f
  sources:
    - url: https://raw.githubusercontent.com/laxmimerit/All-CSV-ML-Data-Files-Download/c4f568bd3e/
  read: {path: twitter_multi_class_sentiment.csv, text: text, label: label_name, language: en}

tweet_eval_offensive:
  about: Tweets, offensive (1) or not (0); 11,916 rows.
  credit: Zampieri et al. 2019; Barbieri et al. 2020
  licence: the terms of the task and of Twitter
  files:
    train_text.txt: 78a7a32e38b10af7d8970b008bf17f661c8d0a90dad145fa0fa6a944669650db
    train_labels.txt: c0b7d6ebdaa4ebcf6fc557ef1e775d92eda160218a0e3b1dd48eb8234dc892a6
  sources:
    - url: https://raw.githubusercontent.com/cardiffnlp/tweeteval/4fbd22cd78/datasets/offensive/
  assemble:
    - {texts: train_text.txt, labels: train_labels.txt}
  read:
    {path: train.jsonl, text: text, label: label, language: en,
     descriptions: {0: not offensive, 1: offensive}}

sms_spam:
  about: Text messages, of which 13% are spam; 5,574 rows.
  credit: Almeida, Gómez Hidalgo and Yamakami 2011
  licence: free to use, with the authors' copyright kept
  files:
    SMSSpamCollection: 7d039a24a6083ed9ef0f806ebad56bbb976e3aeb8de05669173bfdc4996c239d
  sources:
    - url: https://raw.githubusercontent.com/PARKER-X/SpamClassifier/5fa41eaf3e/smsspamcollection/
  read: {path: SMSSpamCollection, pattern: '(?P<label>ham|spam)\t(?P<text>.*)', language: en}

banking77:
  about: Questions to a bank in 77 intents; 10,003 rows.
  credit: Casanueva et al. 2020
  licence: CC BY 4.0
  files:
    train.csv: b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b
  sources:
    - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d80/banking_data/
  read: {path: train.csv, text: text, label: category, language: en}

cr:
  about: Sentences from product reviews, positive (1) or negative (0); 3,771 rows.
  credit: Hu and Liu 2004
  licence: none stated
  files:
    custrev.all: a3839a79bd3285177a07158c6104b49038a7a06ab2abe897734cde5d22e5e325
  sources: &harvardnlp
    - url: https://raw.githubusercontent.com/harvardnlp/sent-conv-torch/d61ded09c9/data/
  read:
    path: custrev.all
    pattern: &digit_then_text '(?P<label>\d) ?(?P<text>.*)'
    text: text
    label: label
    language: en
    descriptions: {0: negative, 1: positive}

subj:
  about: Sentences about films, subjective (0) or objective (1); 10,000 rows.
  credit: Pang and Lee 2004
  licence: none stated
  files:
    subj.all: f3ffbe2aa8e4f3ba3e63e46dce51613854edbca122fb3aa758b9bce047ded23c
  sources: *harvardnlp
  read:
    {path: subj.all, encoding: latin-1, pattern: *digit_then_text, text: text, label: label, language: en,
     descriptions: {0: subjective, 1: objective}}

sst1:
  about: Sentences from film reviews, from very negative (0) to very positive (4); 8,544 to train on.
  credit: Socher et al. 2013
  licence: none stated
  files:
    stsa.fine.train: 9b52b5f686ed438d4d0274c385369251b3d579b578fddd340ba8a9bae2ca4bee
    stsa.fine.dev: b2f76c62b960f9fda5c6d751edb125abab4f878eb94a8754239b7f4af647f4c3
    stsa.fine.test: 0e2ebb450c231f7b3d67fc932066e7bb26ae7bad8c88488f45ed44ef02eb3c73
  sources: *harvardnlp
  read:
    path: stsa.fine.train
    test: stsa.fine.test
    dev: stsa.fine.dev
    pattern: *digit_then_text
    text: text
    label: label
    language: en
    descriptions: {0: very negative, 1: negative, 2: neutral, 3: positive, 4: very positive}

enisear:
  about: Reports of events in 7 emotions, with the emotion's word masked; 1,001 rows.
  credit: Troiano, Padó and Klinger 2019
  licence: none stated
  files:
    enISEAR_appraisal_majority.tsv: 7c7988bbbf1ecfab8f57daa0157c1dd975e5a2184aa64903bc8a84f67256d745
  sources:
    - url: https://raw.githubusercontent.com/bluzukk/appraisal-emotion-classification/999f1ffaf6/corpora/enISEAR-appraisal-V1/
  read: {path: enISEAR_appraisal_majority.tsv, text: Sentence, label: Prior_Emotion, language: en}

crowd:
  about: Tweets in 13 emotions; 40,000 rows.
  credit: CrowdFlower 2016
  licence: none stated
  files:
    text_emotion.csv: 23916cbfa77bd009cc4a88687517149c57d5dce8c3a4b1ee57f42c97f06d70ca
  sources:
    - url: https://raw.githubusercontent.com/abishekarun/Text-Emotion-Classification/f53c07d753/
  read: {path: text_emotion.csv, text: content, label: sentiment, language: en}

pemo:
  about: Sentences with idioms in 18 emotions; 2,524 rows.
  credit: CrowdFlower 2016
  licence: none stated
  files:
    primary-plutchik-wheel-DFE.csv: 19efb07c7ead7db527a15498ac7f797ae56df43b9c82043e471cc5bd552eb8f1
  sources:
    - url: https://raw.githubusercontent.com/akhtarnadeem915/Scribere-emotion_recognition_api/a8d3f3ec8a/
  read: {path: primary-plutchik-wheel-DFE.csv, text: sentence, label: emotion, language: en}

semeval2018_ec:
  about: Tweets with any of 11 emotions; 6,838 rows.
  credit: Mohammad, Bravo-Marquez, Salameh and Kiritchenko 2018
  licence: the organisers' terms
  files:
    2018-E-c-En-train.txt: 9e470a60b4dad2f7f3ac1591b582e0ab48af19990d0af0354d2e89501526d57d
  sources:
    - url: https://raw.githubusercontent.com/mithunpaul08/twitter_psentiment_multi_label/76515852e7/
  read:
    path: 2018-E-c-En-train.txt
    text: Tweet
    label: [anger, anticipation, disgust, fear, joy, love, optimism, pessimism, sadness, surprise, trust]
    language: en

# The next two have no sources: their users supply them.

mpst:
  about: Film synopses with tags; yours to supply, from Kaggle's cryptexcode/mpst-movie-plot-synopses-with-tags.
  credit: Kar et al. 2018
  licence: see the data set's page
  files: {mpst_full_data.csv: null}
  sources: []
  read: {path: mpst_full_data.csv, text: plot_synopsis, label: tags, label_separator: ",", language: en}

robo:
  about: Utterances to a robot in 5 classes; yours to supply, with the columns text and label.
  credit: used by Haralabopoulos et al. 2021
  licence: not public
  files: {robo.csv: null}
  sources: []
  read: {path: robo.csv, language: en}

# The next seven have never been downloaded with augbench, so no checksum is confirmed. Those under
# `reported_sha256` are from third parties' records.

ag_news_train:
  about: News in 4 topics; the 120,000 rows of the training split.
  credit: Zhang, Zhao and LeCun 2015; A. Gulli's corpus
  licence: non-commercial use
  files: {train.csv: null}
  sources:
    - url: https://raw.githubusercontent.com/mhjabreel/CharCnn_Keras/555590db42/data/ag_news_csv/
      reported_sha256: 76a0a2d2f92b286371fe4d4044640910a04a803fdd2538e0f3f29a5c6f6b672e
  read:
    {path: train.csv, header: false, text: [1, 2], label: 0, language: en,
     descriptions: *news}

toxic:
  about: Wikipedia comments with any of 6 kinds of abuse; 159,571 rows.
  credit: Jigsaw 2018; Wulczyn et al. 2017
  licence: CC0; the texts are Wikipedia's
  files: {train.csv: null}
  sources:
    - url: https://huggingface.co/datasets/thesofakillers/jigsaw-toxic-comment-classification-challenge/resolve/main/
      reported_sha256: bd4084611bd27c939ba98e5e63bc3e5a2c1a4e99477dcba46c829e4c986c429d
  read:
    path: train.csv
    text: comment_text
    label: [toxic, severe_toxic, obscene, threat, insult, identity_hate]
    language: en

imdb:
  about: Film reviews, positive (1) or negative (0); 25,000 rows.
  credit: Maas et al. 2011
  licence: see the data set's page
  files: {train-00000-of-00001.parquet: null}
  sources:
    - url: https://huggingface.co/datasets/stanfordnlp/imdb/resolve/main/plain_text/
      reported_sha256: db47d16b5c297cc0dd625e519c81319c24c9149e70e8496de5475f6fa928342c
  read:
    {path: train-00000-of-00001.parquet, text: text, label: label, language: en,
     descriptions: {0: negative, 1: positive}}

yahoo:
  about: Questions and answers in 10 topics; the 60,000 rows of the test split.
  credit: Zhang, Zhao and LeCun 2015; Yahoo! Webscope
  licence: non-commercial research
  files: {test-00000-of-00001.parquet: null}
  sources:
    - url: https://huggingface.co/datasets/community-datasets/yahoo_answers_topics/resolve/main/yahoo_answers_topics/
  read:
    path: test-00000-of-00001.parquet
    text: [question_title, question_content, best_answer]
    label: topic
    language: en

airline:
  about: Tweets to airlines in 3 sentiments; 14,640 rows.
  credit: CrowdFlower 2015
  licence: CC BY-NC-SA 4.0
  files: {Tweets.csv: null}
  sources:
    - url: https://huggingface.co/datasets/osanseviero/twitter-airline-sentiment/resolve/main/
      reported_sha256: ea94b23f41892b290dec3330bb8cf9cb6b8bc669eaae5f3a84c40f7b0de8f15e
  read: {path: Tweets.csv, text: text, label: airline_sentiment, language: en}

twitsent:
  about: Sentiment140's 1.6 million tweets, positive (4) or negative (0). Needs a sample.
  credit: Go, Bhayani and Huang 2009
  licence: none stated
  files: {training.1600000.processed.noemoticon.csv: null}
  sources:
    - url: https://cs.stanford.edu/people/alecmgo/trainingandtestdata.zip
      reported_sha256: 004a3772c8a7ff9bbfeb875880f47f0679d93fc63e5cf9cff72d54a8a6162e57
  read:
    path: training.1600000.processed.noemoticon.csv
    encoding: latin-1
    header: false
    text: 5
    label: 0
    language: en
    descriptions: {0: negative, 4: positive}

news:
  about: HuffPost headlines and summaries; the 10 largest of 42 categories.
  credit: Misra 2022
  licence: CC BY 4.0
  files: {data.json: null}
  sources:
    - url: https://huggingface.co/datasets/heegyu/news-category-dataset/resolve/main/
      reported_sha256: 2cfc51fa4a82a96ecbe251fa383737aa1dea2e0a517f61dece633fcc25a4a065
  read:
    path: data.json
    text: [headline, short_description]
    label: category
    largest_classes: 10
    language: en

word2vec_sample:
  about: 44,000 of the Google News word vectors.
  credit: Mikolov et al. 2013; pruned by NLTK
  licence: none stated
  files:
    pruned.word2vec.txt: 4403cec2c88240cfc6365b04809a242b5023bae314fbc4ed8784adddd4990a94
  sources:
    - url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/models/word2vec_sample.zip
      folder: word2vec_sample/
    - conda: *nltk_data
      folder: lib/nltk_data/models/word2vec_sample/

tagger:
  about: NLTK's part-of-speech tagger for English, for antonyms.
  credit: Matthew Honnibal; NLTK
  licence: none stated
  files:
    averaged_perceptron_tagger.pickle: 25a5a19c7ced7b2bac3831da5bc0afcc2c34e5dd01cd4f361bb799949a696238
  sources:
    - url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/taggers/averaged_perceptron_tagger.zip
      folder: averaged_perceptron_tagger/
    - conda: *nltk_data
      folder: lib/nltk_data/taggers/averaged_perceptron_tagger/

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

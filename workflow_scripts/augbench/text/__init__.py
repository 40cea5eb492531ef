"""Words, sentences, languages, WordNet and the steps that clean a text."""

# The jobs' environment for `snakemake --sdm conda`: pyproject.toml's dependencies, less the
# workflow engine and the command line.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - ctranslate2>=4.9
      - filelock
      - gensim
      - huggingface-hub>=2
      - jinja2
      - nltk>=3.10
      - numpy>=2
      - pandas>=3
      - platformdirs
      - pooch
      - py-rattler>=0.30
      - py3langid
      - pyarrow>=20
      - pydantic>=2.11
      - python-calamine>=0.12
      - pyyaml
      - regex
      - requests
      - rjieba
      - safetensors
      - scikit-learn>=1.8
      - scipy
      - sentencepiece
      - statsmodels
      - tokenizers
      - torch>=2.9
      - tqdm
      - transformers>=5
      - urllib3>=2
      - webencodings
      - xlsxwriter

# The jobs' environment for `snakemake --sdm conda`: pyproject.toml's dependencies, less the
# workflow engine and the command line.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - ctranslate2>=4.9
      - filelock>=4.7
      - huggingface-hub>=2.9
      - jinja2>=3.1
      - matplotlib>=3.11
      - mmh3>=5.3
      - nltk>=3.10
      - numpy>=2.6
      - pandas>=3.1
      - platformdirs>=4.16
      - pooch>=1.9
      - py-rattler>=0.30
      - py3langid>=0.4
      - pyarrow>=27.0
      - pydantic>=2.14
      - python-calamine>=0.12
      - pyyaml>=6.0
      - regex>=2027.1
      - requests>=2.34
      - rjieba>=0.2
      - safetensors>=0.8
      - scikit-learn>=1.10
      - scipy>=1.18
      - sentencepiece>=0.2
      - smart-open>=7.7
      - tokenizers>=0.23
      - torch>=2.16
      - tqdm>=4.70
      - transformers>=5.27
      - urllib3>=2.8
      - webencodings>=0.6
      - xlsxwriter>=3.3

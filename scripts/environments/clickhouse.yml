# ClickHouse as a library, for the scenarios in bench/ that compare with it. No test needs it.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - chdb

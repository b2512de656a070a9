# What ./dev bench torch runs in. Python is the version that nnopt is built for.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - torchvision=*=cpu*
  - timm
  - ml_dtypes
  - pip
  - pip:
      - expecttest
      - transformers==5.27.*

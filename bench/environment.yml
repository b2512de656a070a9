# What ./dev bench needs to export models. The peers are in requirements.txt.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - pytorch-cpu
  - torchvision=*=cpu*
  - timm
  - onnx

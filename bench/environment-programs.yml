# What ./dev bench programs runs. Python is the version that nnopt is built for.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch-cpu
  - ml_dtypes
  - pip
  - pip:
      - onnxruntime
      - optimum-onnx==0.1.*
      - piper-tts==1.8.*
      - rapidocr==3.10.*
      - silero-vad==6.3.*
      - transformers==4.57.*

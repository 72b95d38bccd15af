# What exports the benchmark models, and drives Netron.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=2.*=cpu*
  - torchvision=*=cpu*
  - transformers=5
  - onnx
  - onnxscript
  - nodejs=22

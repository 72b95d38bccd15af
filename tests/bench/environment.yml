# What fetches and exports the benchmark models, and drives Netron.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=2.*=cpu*
  - torchvision=*=cpu*
  - transformers=5
  - timm=1
  - onnx
  - onnxruntime=*=*cpu
  - nodejs=22
  - pip
  - pip:
      # PyTorch's dynamo exporter needs a newer one than conda-forge may have.
      - onnxscript>=0.7,<1

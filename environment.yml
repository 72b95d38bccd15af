# Everything that builds, tests and lints Scalpel. ./run and ./check create it on first use.
channels:
  - conda-forge
dependencies:
  # Toolchain
  - cxx-compiler=2.0
  - cmake=4
  - ninja=1
  - ccache=4
  - mold=2
  - pkg-config=0.29
  # Libraries
  - libonnx=1.22
  - libprotobuf=7.35
  - onnxruntime-cpp=1.24.2=*cpu
  - qt6-main=6.12
  - libgl-devel=1
  - graphviz=14.1
  - nlohmann_json=3.12
  - cli11=2
  - libzip=1
  - font-inter=4
  # Outside judges for the tests: ONNX's checker, its backend test data, and ONNX Runtime
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.24.2=*cpu
  - numpy=2
  - pillow=12
  - pytest=9
  - hypothesis=6
  # Packaging
  - wheel=0.48
  # Linters
  - clang-tools=22.1
  - clang-22=22.1  # the headers that clang-tidy needs
  - ruff=0.16
  - mypy=2.3

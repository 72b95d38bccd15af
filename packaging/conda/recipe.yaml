# SCALPEL_GIT_URL=file://$PWD rattler-build build --recipe packaging/conda --output-dir build/conda
package:
  name: onnx-scalpel
  version: 0.1.0

source:
  git: ${{ env.get("SCALPEL_GIT_URL") }}

build:
  skip: not linux
  script:
    - cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=$PREFIX -DBUILD_TESTING=OFF
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.29
    - ninja
    - pkg-config
  host:
    - libonnx 1.22.*
    - libprotobuf 7.35.*
    - libabseil
    - onnxruntime-cpp ==1.24.2 *cpu
    - qt6-main 6.12.*
    - libgl-devel
    - graphviz 14.1.*
    - nlohmann_json 3.12.*
    - cli11 2.*
    - libzip 1.*
    # Graphviz's pkg-config files name these.
    - expat
    - zlib
  run:
    - libonnx 1.22.*
    - onnxruntime-cpp ==1.24.2 *cpu
    - font-inter 4.*

tests:
  - script:
      - onnx-scalpel edit $PREFIX/share/doc/onnx-scalpel/resources/samples/speech.onnx -o out.onnx --simplify --verify
      - onnx-scalpel render out.onnx -o out.svg

about:
  summary: Surgery on ONNX graphs

cmake_minimum_required(VERSION 3.29)
project(onnx-scalpel VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(Threads REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(nlohmann_json 3.12 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Qt6 6.8 REQUIRED COMPONENTS Widgets Svg)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout PATH_SUFFIXES graphviz REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime/core/session/onnxruntime_cxx_api.h REQUIRED)

# Aggregates here rely on their members' defaults, so leaving some out is not worth a warning.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC raises this one falsely inside std::optional.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-missing-designated-field-initializers>)
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

option(SCALPEL_SANITIZE "Build with ASan, UBSan and the fuzzer. Needs Clang" OFF)
if(SCALPEL_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all
                        "SHELL:-Xclang -fno-pch-timestamp" -Wreserved-identifier)
    add_link_options(-fsanitize=address,undefined)
    # Without the second, Abseil's containers would change their layout, and protobuf is built without it.
    add_compile_definitions(_GLIBCXX_ASSERTIONS NDEBUG_SANITIZER)
endif()

option(SCALPEL_SANITIZE_THREADS "Build with ThreadSanitizer. Needs Clang" OFF)
if(SCALPEL_SANITIZE_THREADS)
    add_compile_options(-fsanitize=thread "SHELL:-Xclang -fno-pch-timestamp"
                        "--include=${PROJECT_SOURCE_DIR}/tests/support/protobuf_layout.h")
    add_link_options(-fsanitize=thread)
    add_compile_definitions(NDEBUG_SANITIZER)
endif()

# For the code that only calls Qt and core, where more costs minutes of building and gains nothing.
set(light_optimisation $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O1>)

add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
add_subdirectory(packaging)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(onnx-scalpel ${sources})
target_link_libraries(onnx-scalpel PRIVATE scalpel_ui scalpel_runtime CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(onnx-scalpel PRIVATE SCALPEL_VERSION="${PROJECT_VERSION}")

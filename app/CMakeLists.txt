file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(onnx-scalpel ${sources})
target_link_libraries(onnx-scalpel PRIVATE scalpel_ui scalpel_runtime CLI11::CLI11 nlohmann_json::nlohmann_json
                      absl::strings)
set_target_properties(onnx-scalpel PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
target_precompile_headers(onnx-scalpel PRIVATE <iostream> <nlohmann/json.hpp> command.h ../core/proof/compare.h)
target_compile_definitions(onnx-scalpel PRIVATE SCALPEL_VERSION="${PROJECT_VERSION}")

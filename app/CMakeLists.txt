# The commands are a library, so that the property tests can run thousands of them in one process.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main[.]cpp$")
add_library(scalpel_commands STATIC ${sources})
target_link_libraries(scalpel_commands PUBLIC scalpel_ui scalpel_runtime
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json absl::strings)
target_precompile_headers(scalpel_commands PRIVATE <iostream> <nlohmann/json.hpp> command.h ../core/proof/compare.h)
target_compile_options(scalpel_commands PRIVATE ${light_optimisation})
target_compile_definitions(scalpel_commands PRIVATE SCALPEL_VERSION="${PROJECT_VERSION}")

add_executable(onnx-scalpel main.cpp)
target_link_libraries(onnx-scalpel PRIVATE scalpel_commands)
set_target_properties(onnx-scalpel PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

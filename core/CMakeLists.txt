# One library for each folder. Outside libraries are linked privately, and only where they are used.
function(scalpel_core_part name)
    cmake_parse_arguments(PART "" "" "PUBLIC;PRIVATE" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_library(scalpel_${name} STATIC ${sources})
    target_link_libraries(scalpel_${name} PUBLIC ${PART_PUBLIC} PRIVATE ${PART_PRIVATE})
    if(name STREQUAL base)
        target_precompile_headers(scalpel_base PRIVATE <algorithm> <expected> <filesystem> <format> <functional>
                                  <map> <mutex> <ranges> <set> <stop_token> <unordered_map> <vector>)
    else()
        target_precompile_headers(scalpel_${name} REUSE_FROM scalpel_base)
    endif()
endfunction()

set(onnx ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

scalpel_core_part(base)
scalpel_core_part(os PUBLIC scalpel_base PRIVATE Threads::Threads)
scalpel_core_part(worker PUBLIC scalpel_os)
scalpel_core_part(model PUBLIC scalpel_os)
scalpel_core_part(io PUBLIC scalpel_model PRIVATE ${onnx} PkgConfig::Zip)
scalpel_core_part(runtime PUBLIC scalpel_worker scalpel_io PRIVATE ${ONNXRUNTIME_LIBRARY})
scalpel_core_part(analysis PUBLIC scalpel_model scalpel_worker PRIVATE scalpel_io scalpel_runtime ${onnx})
scalpel_core_part(edit PUBLIC scalpel_analysis PRIVATE scalpel_runtime nlohmann_json::nlohmann_json)
scalpel_core_part(layout PUBLIC scalpel_worker PRIVATE PkgConfig::Graphviz ${GRAPHVIZ_DOT_PLUGIN})
scalpel_core_part(display PUBLIC scalpel_analysis scalpel_layout)

scalpel_core_part(proof PUBLIC scalpel_edit scalpel_runtime PRIVATE scalpel_display nlohmann_json::nlohmann_json absl::strings)

target_include_directories(scalpel_runtime SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})

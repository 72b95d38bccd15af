# One library for each folder. Outside libraries are linked privately, and only where they are used.
# Parsing the model's headers is half the time of a small file. So a library precompiles what it names under
# PRECOMPILE, or else uses the headers of the one that it names under LIKE.
function(scalpel_core_part name)
    cmake_parse_arguments(PART "" LIKE "PUBLIC;PRIVATE;PRECOMPILE" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_library(scalpel_${name} STATIC ${sources})
    target_link_libraries(scalpel_${name} PUBLIC ${PART_PUBLIC} PRIVATE ${PART_PRIVATE})
    target_compile_options(scalpel_${name} PRIVATE $<$<BOOL:${SCALPEL_SANITIZE}>:-fsanitize=fuzzer-no-link>)
    if(PART_LIKE)
        target_precompile_headers(scalpel_${name} REUSE_FROM scalpel_${PART_LIKE})
    else()
        target_precompile_headers(scalpel_${name} PRIVATE <algorithm> <map> <ranges> <set> ${PART_PRECOMPILE})
    endif()
endfunction()

set(onnx ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
set(json nlohmann_json::nlohmann_json)

scalpel_core_part(base PRECOMPILE base/error.h <filesystem> <functional> <mutex> <stop_token> <unordered_map>)
scalpel_core_part(os LIKE base PUBLIC scalpel_base PRIVATE Threads::Threads)
scalpel_core_part(worker LIKE base PUBLIC scalpel_os)
scalpel_core_part(model PRECOMPILE model/index.h PUBLIC scalpel_os PRIVATE absl::flat_hash_map)
scalpel_core_part(io LIKE model PUBLIC scalpel_model PRIVATE ${onnx} ${json} PkgConfig::Zip)
scalpel_core_part(foreign LIKE model PUBLIC scalpel_io PRIVATE protobuf::libprotobuf ${json})
scalpel_core_part(runtime LIKE model PUBLIC scalpel_worker scalpel_io PRIVATE ${ONNXRUNTIME_LIBRARY})
scalpel_core_part(analysis PRECOMPILE analysis/snapshot.h PUBLIC scalpel_model scalpel_worker
                  PRIVATE scalpel_io scalpel_runtime ${onnx} ${json})
scalpel_core_part(rewrite PRECOMPILE rewrite/draft.h PUBLIC scalpel_analysis PRIVATE scalpel_io scalpel_runtime)
scalpel_core_part(target LIKE rewrite PUBLIC scalpel_rewrite PRIVATE scalpel_io ${json})
scalpel_core_part(proof LIKE rewrite PUBLIC scalpel_rewrite scalpel_runtime scalpel_foreign PRIVATE ${json} absl::strings)
scalpel_core_part(gradient LIKE rewrite PUBLIC scalpel_proof)
scalpel_core_part(edit PRECOMPILE edit/declaration.h PUBLIC scalpel_proof PRIVATE ${json} absl::strings)
scalpel_core_part(workflow LIKE edit PUBLIC scalpel_edit scalpel_gradient scalpel_target scalpel_display
                  PRIVATE ${json} absl::strings)
scalpel_core_part(layout LIKE base PUBLIC scalpel_worker
                  PRIVATE PkgConfig::Graphviz ${GRAPHVIZ_DOT_PLUGIN} absl::inlined_vector)
scalpel_core_part(display PRECOMPILE display/picture.h PUBLIC scalpel_analysis scalpel_layout)

target_include_directories(scalpel_runtime SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})

# At -O2, GCC vectorises no loop whose length it does not know.
set_source_files_properties(model/half.cpp model/spread.cpp edit/quantize/int4_weights.cpp
                            edit/quantize/int8_weights.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)

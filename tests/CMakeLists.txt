find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
set(CMAKE_AUTOMOC ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(test_support STATIC support/models.cpp support/runtime.cpp)
target_link_libraries(test_support PUBLIC scalpel_display scalpel_edit scalpel_io Qt6::Test Qt6::Widgets
                      PRIVATE ${ONNXRUNTIME_LIBRARY})
target_include_directories(test_support SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_compile_definitions(test_support PUBLIC SCALPEL_PROGRAM="$<TARGET_FILE:onnx-scalpel>"
                           SCALPEL_SAMPLES="${PROJECT_SOURCE_DIR}/resources/samples")

# Each *_test.cpp is one Qt Test program. They start the real program as their worker.
file(GLOB programs CONFIGURE_DEPENDS core/*_test.cpp ui/*_test.cpp)
foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    if(source MATCHES "/ui/[^/]*$")
        target_link_libraries(${name} PRIVATE scalpel_ui)
    endif()
    target_compile_options(${name} PRIVATE -O0)
    add_dependencies(${name} onnx-scalpel)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QTEST_FUNCTION_TIMEOUT=120000")
endforeach()

add_executable(time_window bench/time_window.cpp)
target_link_libraries(time_window PRIVATE test_support scalpel_ui)

# Each cli/test_*.py judges the program from outside, with ONNX's checker and ONNX Runtime.
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    add_test(NAME ${name} COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider ${script})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT SCALPEL_PROGRAM=$<TARGET_FILE:onnx-scalpel>)
endforeach()

add_test(NAME cases COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cases/score.py
         $<TARGET_FILE:onnx-scalpel>)

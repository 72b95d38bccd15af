find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Qt6 REQUIRED COMPONENTS Test)
set(CMAKE_AUTOMOC ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(test_support STATIC support/models.cpp support/runtime.cpp)
target_link_libraries(test_support PUBLIC scalpel_display scalpel_edit scalpel_io Qt6::Test Qt6::Widgets
                      PRIVATE ${ONNXRUNTIME_LIBRARY})
target_include_directories(test_support SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_compile_definitions(test_support PUBLIC SCALPEL_PROGRAM="$<TARGET_FILE:onnx-scalpel>"
                           SCALPEL_CUSTOM_OPERATOR="$<TARGET_FILE:custom_operator>"
                           SCALPEL_SAMPLES="${PROJECT_SOURCE_DIR}/resources/samples")

target_compile_options(test_support PUBLIC -O0)
target_precompile_headers(test_support PRIVATE <QApplication> <QComboBox> <QLabel> <QLineEdit> <QMainWindow>
                          <QPushButton> <QTest> <QTreeWidget> <ranges> ../core/display/picture.h ../core/edit/edit.h)

# Each *_test.cpp is one Qt Test program. They start the real program as their worker.
file(GLOB programs CONFIGURE_DEPENDS core/*_test.cpp ui/*_test.cpp)
foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    if(source MATCHES "/ui/[^/]*$")
        target_link_libraries(${name} PRIVATE scalpel_ui)
    endif()
    target_precompile_headers(${name} REUSE_FROM test_support)
    add_dependencies(${name} onnx-scalpel)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QTEST_FUNCTION_TIMEOUT=120000")
endforeach()

# Qt restores a window's size only on a screen like the one that it was stored on.
set_property(TEST release_test APPEND PROPERTY ENVIRONMENT
             "QT_QPA_PLATFORM=offscreen:configfile=${CMAKE_CURRENT_SOURCE_DIR}/releases/screen.json")

# It is preloaded into other programs, so it takes none of the project's options.
add_library(saboteur MODULE support/saboteur.cpp)
set_target_properties(saboteur PROPERTIES AUTOMOC OFF COMPILE_OPTIONS "-Wall" LINK_OPTIONS "")
target_link_libraries(saboteur PRIVATE ${CMAKE_DL_LIBS})

foreach(library custom_operator careless_provider)
    add_library(${library} MODULE support/${library}.cpp)
    set_target_properties(${library} PROPERTIES AUTOMOC OFF)
    target_include_directories(${library} SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
    target_compile_options(${library} PRIVATE -O0)
endforeach()
add_dependencies(session_test custom_operator)
add_dependencies(targets_test custom_operator)

add_executable(time_window bench/time_window.cpp)
target_link_libraries(time_window PRIVATE test_support scalpel_ui)
target_precompile_headers(time_window REUSE_FROM test_support)

add_executable(property_server properties/server.cpp)
target_link_libraries(property_server PRIVATE test_support scalpel_commands nlohmann_json::nlohmann_json)
target_precompile_headers(property_server REUSE_FROM test_support)
add_dependencies(property_server onnx-scalpel)
add_test(NAME test_properties COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider
         ${CMAKE_CURRENT_SOURCE_DIR}/properties/test_properties.py)
set_tests_properties(test_properties PROPERTIES ENVIRONMENT "SCALPEL_PROGRAM=$<TARGET_FILE:onnx-scalpel>")

if(SCALPEL_SANITIZE)
    add_executable(fuzz fuzz/fuzz.cpp fuzz/model_mutator.cpp)
    set_target_properties(fuzz PROPERTIES AUTOMOC OFF)
    target_link_libraries(fuzz PRIVATE scalpel_display scalpel_edit scalpel_target)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
    target_compile_definitions(fuzz PRIVATE SCALPEL_PROGRAM="$<TARGET_FILE:onnx-scalpel>")
    add_dependencies(fuzz onnx-scalpel)
    add_test(NAME fuzz COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/fuzz.py $<TARGET_FILE:fuzz>)
endif()

# Each cli/test_*.py judges the program from outside, with ONNX's checker and ONNX Runtime.
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    add_test(NAME ${name} COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider ${script})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
                         "SCALPEL_PROGRAM=$<TARGET_FILE:onnx-scalpel>;$<$<BOOL:${SCALPEL_SANITIZE}>:SCALPEL_SANITIZED=1>")
endforeach()

add_test(NAME cases COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cases/score.py
         $<TARGET_FILE:onnx-scalpel>)

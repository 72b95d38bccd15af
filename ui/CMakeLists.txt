file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(scalpel_ui STATIC ${sources})
set_target_properties(scalpel_ui PROPERTIES AUTOMOC ON)
target_compile_options(scalpel_ui PRIVATE ${light_optimisation})
target_link_libraries(scalpel_ui PUBLIC scalpel_display scalpel_workflow PRIVATE Qt6::Widgets Qt6::Svg)
target_compile_definitions(scalpel_ui PRIVATE SCALPEL_VERSION="${PROJECT_VERSION}")
string(JOIN ", " libraries "ONNX ${ONNX_VERSION}" "Protocol Buffers ${Protobuf_VERSION}"
       "Graphviz ${Graphviz_libgvc_VERSION}" "nlohmann/json ${nlohmann_json_VERSION}" "CLI11 ${CLI11_VERSION}"
       "libzip ${Zip_VERSION}")
set_source_files_properties(shell/menus/help_menu.cpp PROPERTIES COMPILE_DEFINITIONS SCALPEL_LIBRARIES="${libraries}")
# The common widgets only, since clang-tidy walks all of this again for each file.
target_precompile_headers(scalpel_ui PRIVATE <QApplication> <QBoxLayout> <QComboBox> <QFormLayout> <QLabel> <QLineEdit>
                          <QPushButton> <QTreeView> <ranges> document/document.h ../core/proof/compare.h)

set(resource_folder ${PROJECT_SOURCE_DIR}/resources)
file(GLOB resources CONFIGURE_DEPENDS ${resource_folder}/*.qss ${resource_folder}/icons/*.svg
     ${resource_folder}/samples/*.onnx ${resource_folder}/tables/*.json ${resource_folder}/importers/*.py
     ${resource_folder}/adapters/*.py)
qt_add_resources(scalpel_ui scalpel PREFIX / BASE ${resource_folder} FILES ${resources})

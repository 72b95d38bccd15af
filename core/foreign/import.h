#pragma once

#include <map>

#include "core/base/report.h"
#include "core/foreign/format.h"
#include "core/model/type.h"
#include "core/os/program.h"

namespace scalpel {

inline constexpr int64_t kDefaultImportOpset = 17;

struct ImportRequest {
    Path source;
    Path target;
    ForeignFormat format = ForeignFormat::SavedModel;
    std::string python = "python3";
    std::optional<int64_t> opset;
    std::vector<std::string> extraOpsets;  // Each is DOMAIN:VERSION.
    std::vector<std::string> inputs;       // Of a frozen graph, as the outputs are.
    std::vector<std::string> outputs;
    std::vector<std::string> shapes;  // Each is NAME:[DIMS].
    bool optimises = true;
    bool savesExternalData = false;
    bool continuesOnError = false;
    std::string tag;  // Of a SavedModel, as the signature is.
    std::string signature;
    std::string graph;  // Of OneFlow, as the weights are.
    Path weights;
};

// The text of each script in resources/importers, by its file name.
using ImportScripts = std::map<std::string, std::string>;

// Runs the framework's own converter in a child process. Nothing is written unless it succeeds. For OneFlow
// this runs the user's code, and the caller has asked.
Report importModel(const ImportRequest& request, const ImportScripts& scripts, const LineListener& onLog,
                   const Progress& progress);

}  // namespace scalpel

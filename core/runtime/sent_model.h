#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/runtime/environment.h"

// Private to core/runtime.

namespace scalpel {

// A model on its way to a worker. One with large weights goes through a file, which lasts as long as this.
struct SentModel {
    std::string message;
    std::unique_ptr<TemporaryFolder> folder;
};

SentModel prepareToSend(const Model& model, const Progress& progress);

// In the worker.
Ort::Session openSession(std::string_view message, const Ort::SessionOptions& options);

}  // namespace scalpel

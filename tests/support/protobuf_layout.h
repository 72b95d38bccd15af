// Included before each file that is built with ThreadSanitizer. Protobuf's headers would add a member to
// every message, which the libraries of protobuf and ONNX are built without.
#pragma once

#include <absl/base/config.h>

#undef ABSL_HAVE_THREAD_SANITIZER

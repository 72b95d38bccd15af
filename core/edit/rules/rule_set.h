#pragma once

#include "core/model/model.h"
#include "core/os/file.h"

// The user's own rules: functions in ONNX's text syntax, in pairs of one name.

namespace scalpel {

inline constexpr std::string_view kFindDomain = "find";
inline constexpr std::string_view kReplaceDomain = "replace";

struct RuleFunction {
    Function function;
    size_t line = 0;

    // Runs `work`, and puts the line and the name before the clause of a failure.
    void blame(const std::function<void()>& work) const;
};

struct UserRule {
    RuleFunction find;
    RuleFunction replace;
};

struct RuleSet {
    std::vector<UserRule> rules;
    std::vector<RuleFunction> helpers;  // Of other domains. A replacement may call them.
};

// The model's header before the functions may be left out.
RuleSet parseRules(const std::string& text);

// The file's text, once it is known to parse.
std::string readRules(const Path& path);

}  // namespace scalpel

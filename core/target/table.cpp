#include <algorithm>

#include "core/base/text.h"
#include "core/io/user_json.h"
#include "core/target/target.h"

namespace scalpel {
namespace {

using Json = UserJson;

std::string typeName(const std::string& word) {
    const bool isContainer = word == "sequence" || word == "optional" || word == "map" || word == "sparse";
    return isContainer ? word : toString(parseElementType(word));
}

// A single number stands for both ends.
Limits parseLimits(const Json& json, const std::string& place) {
    if (json.is_number()) return {json.get<double>(), json.get<double>()};
    if (!json.is_array() || json.size() != 2 || !json[0].is_number() || !json[1].is_number() ||
        json[0] > json[1])
        failExpecting(json, place, "a number or [lowest, highest]");
    return {json[0].get<double>(), json[1].get<double>()};
}

bool parseSwitch(const Json& owner, const char* key, const std::string& place, bool fallback = false) {
    if (!owner.contains(key)) return fallback;
    if (!owner[key].is_boolean()) failExpecting(owner[key], place + key, "true or false");
    return owner[key].get<bool>();
}

std::string asText(const Json& json) {
    if (json.is_number_float()) return formatted("{}", json.get<float>());
    return json.is_string() ? json.get<std::string>() : json.dump();
}

class TableParser {
public:
    Target parse(const Json& root) {
        requireObject(root, "the table",
                      {"name",
                       "source",
                       "version",
                       "ir_version",
                       "opsets",
                       "type_sets",
                       "types",
                       "boundary_types",
                       "narrowed_types",
                       "needs_bounds",
                       "advises_bounds",
                       "needs_static_shapes",
                       "takes_functions",
                       "takes_empty_tensors",
                       "folds_constants",
                       "ties_placeholders",
                       "shape_input_types",
                       "fuses",
                       "adapter",
                       "operators"});
        for (const auto& [name, types] : section(root, "type_sets", "").items())
            typeSets_[name] = parseTypes(types, "type_sets." + name);
        const auto label = [&](const char* key) {
            return root.value(key, Json()).is_null() ? "" : asText(root[key]);
        };
        Target target{.name = printable(label("name")),
                      .version = printable(label("version")),
                      .source = label("source"),
                      .needsBounds = parseSwitch(root, "needs_bounds", ""),
                      .advisesBounds = parseSwitch(root, "advises_bounds", ""),
                      .needsStaticShapes = parseSwitch(root, "needs_static_shapes", ""),
                      .takesFunctions = parseSwitch(root, "takes_functions", "", true),
                      .takesEmptyTensors = parseSwitch(root, "takes_empty_tensors", "", true),
                      .tiesPlaceholders = parseSwitch(root, "ties_placeholders", ""),
                      .foldsConstants = parseSwitch(root, "folds_constants", "")};
        if (root.contains("ir_version")) {
            if (!root["ir_version"].is_number_integer())
                failExpecting(root["ir_version"], "ir_version", "a whole number");
            target.newestIrVersion = root["ir_version"].get<int64_t>();
        }
        if (root.contains("opsets") && !root["opsets"].is_object()) {
            target.opsets[""] = parseLimits(root["opsets"], "opsets");
        } else {
            for (const auto& [domain, range] : section(root, "opsets", "").items())
                target.opsets[isStandardDomain(domain) ? "" : domain] =
                    parseLimits(range, "opsets." + domain);
        }
        if (root.contains("types")) target.types = parseTypes(root["types"], "types");
        if (root.contains("boundary_types"))
            target.boundaryTypes = parseTypes(root["boundary_types"], "boundary_types");
        for (const auto& [wide, narrow] : section(root, "narrowed_types", "").items())
            target.narrowedTypes[typeName(wide)] = typeName(asText(narrow));
        if (root.contains("shape_input_types"))
            target.shapeInputTypes = parseTypes(root["shape_input_types"], "shape_input_types");
        if (root.contains("fuses")) target.fusions = requireTexts(root["fuses"], "fuses");
        if (root.contains("adapter")) target.adapter = parseAdapter(root["adapter"]);
        if (root.contains("operators") || !target.adapter) parseOperators(root, target);
        return target;
    }

private:
    static const Json& section(const Json& owner, const char* key, const std::string& place) {
        static const Json kEmpty = Json::object();
        if (!owner.contains(key)) return kEmpty;
        requireObject(owner[key], place + key);
        return owner[key];
    }

    static Adapter parseAdapter(const Json& json) {
        if (json.is_string()) return {json.get<std::string>()};
        requireObject(json, "adapter", {"script", "built_in", "options"});
        if (json.contains("script") == json.contains("built_in"))
            fail(R"(adapter needs either "script" or "built_in")");
        Adapter adapter{.isBuiltIn = json.contains("built_in")};
        adapter.script =
            adapter.isBuiltIn ? formatted("ask_{}.py", asText(json["built_in"])) : asText(json["script"]);
        for (const auto& [key, value] : section(json, "options", "adapter.").items())
            adapter.options[key] = asText(value);
        return adapter;
    }

    void parseOperators(const Json& root, Target& target) const {
        if (!root.contains("operators")) fail(R"(it needs "operators", such as ["Conv", "Relu"])");
        if (root["operators"].is_array()) {
            for (const std::string& name : requireTexts(root["operators"], "operators"))
                target.operators[name].emplace_back();
            return;
        }
        for (const auto& [name, entry] : section(root, "operators", "").items()) {
            for (const Json& form : entry.is_array() ? entry : Json::array({entry}))
                target.operators[name].push_back(parseOperator(form, "operators." + name));
        }
    }

    TypeNames parseTypes(const Json& json, const std::string& place) const {
        TypeNames names;
        for (const std::string& word : requireTexts(json.is_string() ? Json::array({json}) : json, place)) {
            if (const auto set = typeSets_.find(word); set != typeSets_.end()) {
                names.insert_range(set->second);
                continue;
            }
            const auto name = attempt([&] { return typeName(word); });
            if (!name) fail("{}: {}", printable(place), name.error().message);
            names.insert(*name);
        }
        return names;
    }

    OperandRule parseOperand(const Json& json, const std::string& place) const {
        if (!json.is_object()) return {.types = parseTypes(json, place)};
        requireObject(json, place,
                      {"types", "rank", "values", "fixed_axes", "constant", "stored", "absent", "required",
                       "made_by", "same_batch"});
        OperandRule rule{.mustBeConstant = parseSwitch(json, "constant", place + "."),
                         .mustBeStored = parseSwitch(json, "stored", place + "."),
                         .mustBeAbsent = parseSwitch(json, "absent", place + "."),
                         .mustBeGiven = parseSwitch(json, "required", place + "."),
                         .needsSameBatch = parseSwitch(json, "same_batch", place + ".")};
        if (json.contains("types")) rule.types = parseTypes(json["types"], place + ".types");
        if (json.contains("made_by")) rule.makers = requireTexts(json["made_by"], place + ".made_by");
        if (json.contains("rank")) rule.rank = parseLimits(json["rank"], place + ".rank");
        if (json.contains("values")) rule.values = parseLimits(json["values"], place + ".values");
        const Json axes = json.value("fixed_axes", Json::array());
        if (!axes.is_array() || !std::ranges::all_of(axes, &Json::is_number_integer))
            failExpecting(axes, place + ".fixed_axes", "a list of axes");
        rule.fixedAxes = axes.get<std::vector<int64_t>>();
        return rule;
    }

    OperatorRule parseOperator(const Json& json, const std::string& place) const {
        requireObject(json, place,
                      {"opsets", "types", "inputs", "outputs", "attributes", "equal_branch_ranks",
                       "fixed_carried_shapes", "stacks_by_trip_count"});
        OperatorRule rule{.needsEqualBranchRanks = parseSwitch(json, "equal_branch_ranks", place + "."),
                          .needsFixedCarriedShapes = parseSwitch(json, "fixed_carried_shapes", place + "."),
                          .needsTripCountToStack = parseSwitch(json, "stacks_by_trip_count", place + ".")};
        if (json.contains("opsets")) rule.opsets = parseLimits(json["opsets"], place + ".opsets");
        if (json.contains("types"))
            rule.inputs.emplace_back("0", OperandRule{parseTypes(json["types"], place + ".types")});
        for (const auto& [key, operand] : section(json, "inputs", place + ".").items())
            rule.inputs.emplace_back(key, parseOperand(operand, formatted("{}.inputs.{}", place, key)));
        for (const auto& [key, operand] : section(json, "outputs", place + ".").items())
            rule.outputs.emplace_back(key, parseOperand(operand, formatted("{}.outputs.{}", place, key)));
        for (const auto& [name, values] : section(json, "attributes", place + ".").items()) {
            std::vector<std::string>& allowed = rule.attributes[name];
            for (const Json& value : values.is_array() ? values : Json::array({values})) {
                if (!value.is_number() && !value.is_string())
                    failExpecting(values, formatted("{}.attributes.{}", place, name),
                                  "a list of numbers or texts");
                allowed.push_back(asText(value));
            }
        }
        return rule;
    }

    std::map<std::string, TypeNames> typeSets_;
};

}  // namespace

Target parseTarget(std::string_view json) {
    return TableParser().parse(parseUserJson(json));
}

Target readTarget(const Path& path) {
    const std::string text = readUserText(path);
    Result<Target> target = attempt([&] { return parseTarget(text); });
    if (!target)
        fail("Cannot use the target table {}: {}", quote(path.string()),
             withFullStop(target.error().message));
    if (target->name.empty()) target->name = printable(path.stem().string());
    if (target->adapter && !target->adapter->isBuiltIn)
        target->adapter->script = folderOf(path) / target->adapter->script;
    return std::move(*target);
}

const std::vector<OperatorRule>* Target::formsOf(const Node& node) const {
    auto found = operators.find(qualifiedOperator(node));
    if (found == operators.end()) found = operators.find("*::" + node.op);
    return found == operators.end() ? nullptr : &found->second;
}

Judge judgeWithoutCompiler(const Target& target) {
    return {target.isOwnRuntime ? Judge::Kind::Runtime : Judge::Kind::Table, target.name, target.version};
}

std::string describe(const Judge& judge) {
    const std::string title(trim(judge.name + ' ' + judge.version));
    switch (judge.kind) {
        case Judge::Kind::Runtime: return formatted("Checked on {}, with its CPU provider.", title);
        case Judge::Kind::Compiler: return formatted("Checked by the compiler itself: {}.", title);
        case Judge::Kind::Table: break;
    }
    return formatted("Checked against a table of {}, without running it.", title);
}

std::string qualifiedOperator(const Node& node) {
    return node.isStandard() ? node.op : node.domain + "::" + node.op;
}

}  // namespace scalpel

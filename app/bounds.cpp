#include <iostream>

#include "app/command.h"
#include "app/json.h"
#include "app/proving.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "core/workflow/measuring.h"

namespace scalpel {
namespace {

constexpr size_t kLongestPrintedPath = 12;

StringList addressesOf(const ModelIndex& index, std::span<const ValueRef> tensors) {
    StringList addresses;
    for (const ValueRef tensor : tensors) addresses.push_back(addressOf(index, tensor));
    return addresses;
}

Json entryFor(const Snapshot& snapshot, ValueRef tensor, std::span<const Use> readers) {
    const ModelIndex& index = snapshot.index();
    Json list = Json::array();
    for (const Use& use : readers) {
        const IndexedNode& reader = index.node(use.reader);
        list.push_back({{"op", reader.node->op},
                        {"name", reader.node->name},
                        {"input", use.slot},
                        {"graph", graphPath(index, reader.scope)}});
    }
    return {{"tensor", index.value(tensor).name},
            {"graph", graphPath(index, index.value(tensor).scope)},
            {"address", addressOf(index, tensor)},
            {"type", toString(snapshot.shapes().type(tensor))},
            {"readers", list}};
}

Json asJson(const Measurement& measurement) {
    Json sizes = Json::array();
    for (const SizeReading& size : measurement.sizes) {
        sizes.push_back({{"address", size.address},
                         {"largest", size.largest ? Json(static_cast<double>(*size.largest)) : Json()},
                         {"binds", size.binds}});
    }
    return {{"inputs", describe(measurement.inputs)}, {"sizes", sizes}};
}

void printMeasurement(const Measurement& measurement) {
    if (measurement.sizes.empty()) return;
    std::cout << formatted("\nMeasured on these inputs: {}\n", describe(measurement.inputs));
    for (const SizeReading& size : measurement.sizes) {
        const std::string reached = size.largest ? "reaches " + roughly(*size.largest) : "was not computed";
        std::cout << formatted("  {}  {}{}\n", printable(size.address), reached,
                               size.binds ? ", so its bound binds" : "");
    }
    if (measurement.inputs.isMadeUp())
        std::cout << "Real inputs may need far more. Give yours with --load-inputs.\n";
}

void printJson(const Snapshot& snapshot, const std::optional<Measurement>& measurement) {
    const ModelIndex& index = snapshot.index();
    Json json = {{"unbounded", Json::array()}, {"bounded", Json::array()}};
    for (const UnboundedSize& size : snapshot.sizes().unbounded) {
        Json& entry = json["unbounded"].emplace_back(entryFor(snapshot, size.tensor, size.readers));
        entry["source"] = addressOf(index, size.path.front());
        entry["path"] = addressesOf(index, size.path);
        entry["can_bound"] = size.canBound;
        entry["obstacle"] = size.obstacle.empty() ? Json() : Json(size.obstacle);
    }
    for (const Clamp& clamp : snapshot.sizes().bounded) {
        Json& entry =
            json["bounded"].emplace_back(entryFor(snapshot, clamp.tensor, index.value(clamp.result).uses));
        entry["bound"] = Json::parse(formatBound(snapshot.shapes(), clamp), nullptr, false);
        entry["result"] = index.value(clamp.result).name;
    }
    if (measurement) json["measured"] = asJson(*measurement);
    std::cout << toText(json);
}

void printText(const Snapshot& snapshot) {
    const ModelIndex& index = snapshot.index();
    const Sizes& sizes = snapshot.sizes();
    std::cout << (sizes.unbounded.empty() ? "No size is unbounded.\n"
                                          : formatted("Unbounded ({})\n", sizes.unbounded.size()));
    for (const UnboundedSize& size : sizes.unbounded) {
        StringList path = addressesOf(index, size.path);
        if (path.size() > kLongestPrintedPath) {
            const size_t hidden = path.size() - kLongestPrintedPath + 1;
            path.erase(path.begin() + 3, path.begin() + 2 + static_cast<ptrdiff_t>(hidden));
            path[2] = formatted("({} more)", hidden);
        }
        std::cout << formatted("\n  {}  {}\n    sizes  {}\n    from   {}\n    path   {}\n",
                               printable(addressOf(index, size.tensor)),
                               toString(snapshot.shapes().type(size.tensor)),
                               describeReaders(index, size.readers), describeSource(index, size.path.front()),
                               printable(join(path, " > ")));
        if (!size.obstacle.empty()) std::cout << "    note   " << size.obstacle << '\n';
    }
    if (!sizes.bounded.empty()) std::cout << formatted("\nBounded ({})\n", sizes.bounded.size());
    for (const Clamp& clamp : sizes.bounded) {
        std::cout << formatted("  {}  at most {}, for {}\n", printable(addressOf(index, clamp.tensor)),
                               formatBound(snapshot.shapes(), clamp),
                               describeReaders(index, index.value(clamp.result).uses));
    }
    if (!sizes.unbounded.empty() || !sizes.bounded.empty()) std::cout << '\n' << kBoundCaveat << '\n';
}

int printBounds(const Invocation& invocation) {
    const bool measures = invocation.has("--measure");
    for (const Option& option : inputFlags()) {
        if (!measures && invocation.has(option.flag))
            fail("{} has no effect without --measure.", option.flag);
    }
    const SnapshotPtr snapshot = invocation.load();
    std::optional<Measurement> measurement;
    if (measures) {
        measurement = measureSizes(snapshot, inputSpec(invocation), {});
        printReport(measurement->report);
    }
    if (invocation.has("--json")) {
        printJson(*snapshot, measurement);
        return 0;
    }
    printText(*snapshot);
    if (measurement) printMeasurement(*measurement);
    return 0;
}

}  // namespace

Command boundsCommand() {
    Command command{
        .name = "bounds",
        .help = "List the sizes that depend on run-time data and need a bound",
        .options = {{"--json", Parameter::Kind::Switch, "", "Print JSON, with the whole path of each"},
                    {"--measure", Parameter::Kind::Switch, "",
                     "Run the model, and print how large each size becomes"}},
        .run = printBounds};
    command.options.append_range(inputFlags());
    return command;
}

}  // namespace scalpel

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/surgery/wiring.h"
#include "core/model/address.h"

// These add results that nothing reads yet. In the main graph they become outputs, so that they are of use at
// once.

namespace scalpel {
namespace {

constexpr int64_t kMostParts = 1024;

class Appender {
public:
    Appender(Draft& draft, const StringList& words) : draft_(draft) {
        if (words.empty()) fail("No tensor is given.");
        for (const std::string& word : words) {
            tensors.push_back(requireValue(draft.index(), word));
            scope = std::max(scope, draft.index().value(tensors.back()).scope);
        }
        for (const ValueRef tensor : tensors)
            names.emplace_back(
                draft.index()
                    .value(requireVisible(draft.index(), scope, addressOf(draft.index(), tensor)))
                    .name);
    }

    std::string constant(std::span<const int64_t> values) {
        return addConstantFirst(draft_, scope, makeInt64s(values), names[0] + "_constant");
    }

    StringList add(const std::string& op, StringList inputs, std::vector<Attribute> attributes = {},
                   int64_t count = 1) {
        StringList outputs;
        for (int64_t i = 0; i < count; ++i)
            outputs.push_back(draft_.freshName(
                formatted("{}_{}{}", names[0], lowercase(op), count > 1 ? formatted("_{}", i) : "")));
        insertAfterInputs(draft_, scope, tensors,
                          {op, std::move(inputs), outputs, std::move(attributes), draft_.freshName(op)});
        return outputs;
    }

    void finish(const StringList& results, std::string title) {
        draft_.commit();
        for (const std::string& name : scope == kMainScope ? results : StringList()) {
            const ValueRef result = draft_.index().lookUp(kMainScope, name);
            const auto problem = draft_.shapes().problems.find(draft_.index().value(result).producer);
            if (problem != draft_.shapes().problems.end())
                fail("The tensors do not fit: {}", problem->second);
            const Type type = draft_.shapes().type(result);
            if (type.isKnown()) draft_.graph(kMainScope).outputs.push_back({name, type});
        }
        draft_.title = std::move(title);
        draft_.report.notes.push_back(formatted("Added {}.", quoteSome(results)));
    }

    ScopeRef scope = kMainScope;
    std::vector<ValueRef> tensors;
    StringList names;

private:
    Draft& draft_;
};

int64_t readCount(const Arguments& arguments, std::string_view key) {
    const int64_t count = arguments.integer(key, 2);
    if (count < 1 || count > kMostParts)
        fail("The number of {} must be from 1 to {}, not {}.", key, kMostParts, count);
    return count;
}

}  // namespace

// The first parts are one longer: 10 over 4 is 3, 3, 2, 2. Split's own rule would give 3, 3, 3, 1.
void splitEvenly(Draft& draft, const Arguments& arguments) {
    Appender appender(draft, {arguments.required("tensor")});
    const int64_t parts = readCount(arguments, "parts");
    const int64_t axis = arguments.integer("axis", 0);
    const Fact& fact = draft.shapes().fact(appender.tensors[0]);
    const auto position = fact.dims ? normaliseAxis(axis, fact.dims->size()) : std::nullopt;
    if (fact.dims && !position) fail("{} has no axis {}.", quote(appender.names[0]), axis);
    const auto length =
        fact.dims && position && !fact.isAssumed ? (*fact.dims)[*position].number() : std::nullopt;
    const bool takesSizes = draft.index().standardOpset(appender.scope) >= 13;
    if (!length && !takesSizes) fail("Below opset 13, only a dimension of fixed size can be split evenly.");

    Integers sizes;
    for (int64_t i = 0; i < parts; ++i)
        sizes.push_back(length ? (*length + parts - 1 - i) / parts : parts - 1 - i);
    StringList inputs = appender.names;
    std::vector attributes = {intAttribute("axis", axis)};
    if (takesSizes) inputs.push_back(appender.constant(sizes));
    if (!takesSizes) attributes.push_back(intsAttribute("split", sizes));
    if (!length) {
        const std::string axes = appender.constant({{axis}});
        const std::string divisor = appender.constant({{parts}});
        const std::string dim = appender.add("Gather", {appender.add("Shape", appender.names)[0], axes})[0];
        inputs[1] = appender.add("Div", {appender.add("Add", {dim, inputs[1]})[0], divisor})[0];
    }
    appender.finish(appender.add("Split", inputs, attributes, parts),
                    formatted("Split {} into {}", quote(appender.names[0]), parts));
}

void cloneTensor(Draft& draft, const Arguments& arguments) {
    Appender appender(draft, {arguments.required("tensor")});
    StringList copies;
    for (int64_t i = readCount(arguments, "copies"); i > 0; --i)
        copies.push_back(appender.add("Identity", appender.names)[0]);
    appender.finish(copies, "Clone " + quote(appender.names[0]));
}

void concatenateTensors(Draft& draft, const Arguments& arguments) {
    Appender appender(draft, arguments.words("tensors"));
    appender.finish(
        appender.add("Concat", appender.names, {intAttribute("axis", arguments.integer("axis", 0))}),
        "Concatenate " + counted(appender.names.size(), "tensor"));
}

void sumTensors(Draft& draft, const Arguments& arguments) {
    Appender appender(draft, arguments.words("tensors"));
    if (appender.names.size() < 2) fail("A sum needs two tensors or more.");
    const bool takesSum = !isInteger(draft.shapes().fact(appender.tensors[0]).element);
    StringList sum = takesSum ? appender.add("Sum", appender.names) : StringList{appender.names[0]};
    for (size_t i = 1; !takesSum && i < appender.names.size(); ++i)
        sum = appender.add("Add", {sum[0], appender.names[i]});
    appender.finish(sum, "Sum " + counted(appender.names.size(), "tensor"));
}

}  // namespace scalpel

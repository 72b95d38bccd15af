#include "core/edit/opset/site.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/opset/conformance.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

constexpr uint64_t kMostValuesRead = 1 << 20;

}  // namespace

std::vector<const Attribute*> Site::candidates(std::string_view name) const {
    const Attribute* given = node.attribute(name);
    if (!given || given->reference.empty()) return {given};
    // A rule may have renamed the attribute, or moved it to a new node.
    const auto source = std::ranges::find(original().attributes, given->reference, &Attribute::reference);
    return replacement_.context().calls.attributes(replacement_.ref(), source->name);
}

const Attribute* Site::attribute(std::string_view name) const {
    const std::vector<const Attribute*> all = candidates(name);
    if (all.empty()) fail("its attribute {} is the caller's, and nothing calls the function", quote(name));
    for (const Attribute* other : all) {
        const bool agrees =
            other == all.front() || (other && all.front() && haveSameValue(*other, *all.front()));
        if (!agrees) fail("its attribute {} differs between the calls of the function", quote(name));
    }
    return all.front();
}

int64_t Site::integer(std::string_view name, int64_t fallback) const {
    const Attribute* given = attribute(name);
    return given ? given->integer.value_or(0) : fallback;
}

float Site::real(std::string_view name, float fallback) const {
    const Attribute* given = attribute(name);
    return given ? given->real.value_or(0) : fallback;
}

std::string Site::text(std::string_view name, std::string_view fallback) const {
    const Attribute* given = attribute(name);
    return given && given->text ? *given->text : std::string(fallback);
}

Integers Site::integers(std::string_view name) const {
    const Attribute* given = attribute(name);
    return given ? given->integers : Integers();
}

void Site::setInput(size_t slot, std::string name) {
    node.inputs.resize(std::max(node.inputs.size(), slot + 1));
    node.inputs[slot] = std::move(name);
    while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
}

std::optional<int64_t> Site::rank(size_t slot) const {
    const Fact& known = fact(input(slot));
    return known.dims ? std::optional<int64_t>(known.dims->size()) : std::nullopt;
}

int64_t Site::requireRank(size_t slot) const {
    const auto known = rank(slot);
    if (!known) fail("the rank of {} is needed, and is not known", quote(input(slot)));
    return *known;
}

std::optional<Exprs> Site::dims(size_t slot) const {
    const Fact& known = fact(input(slot));
    return known.isAssumed ? std::nullopt : known.dims;
}

std::optional<int64_t> Site::size(size_t slot, int64_t axis) const {
    const Exprs all = dims(slot).value_or(Exprs());
    const auto position = normaliseAxis(axis, all.size());
    return position ? all[*position].number() : std::nullopt;
}

std::optional<uint64_t> Site::count(size_t slot) const {
    return dims(slot).and_then(toIntegers).and_then(elementCount);
}

std::optional<Numbers> Site::values(const std::string& name) const {
    const Fact& known = fact(name);
    if (known.isAssumed) return std::nullopt;
    if (known.followedCount() == 0) return Numbers();
    if (known.constant) return readNumbers(*known.constant, kMostValuesRead);
    const auto followed = known.staticValues();
    return followed ? std::optional(Numbers(followed->begin(), followed->end())) : std::nullopt;
}

std::vector<FactPtr> Site::branchResults(std::string_view attribute) const {
    const Shapes& shapes = *replacement_.context().shapes;
    const ScopeRef branch = shapes.index->body(replacement_.ref(), attribute);
    return branch == kNone ? std::vector<FactPtr>() : shapes.factsOf(shapes.index->scope(branch).outputs);
}

Numbers Site::requireValues(size_t slot, std::string_view role) const {
    if (!has(slot)) return {};
    if (const auto known = values(input(slot))) return *known;
    const bool isDefault = fact(input(slot)).constant && fact(input(slot)).isAssumed;
    fail("opset {} needs a constant for its {}, and {} is {}", target(), role, quote(input(slot)),
         isDefault ? "a default that the caller may override; freeze the initializers first" : "none");
}

Integers Site::requireIntegers(size_t slot, std::string_view role) const {
    Integers whole;
    for (const Number value : requireValues(slot, role)) {
        const bool fits = value >= INT64_MIN && value <= INT64_MAX;
        if (!fits) fail("{} holds no valid {}", quote(input(slot)), role);
        whole.push_back(static_cast<int64_t>(value));
    }
    return whole;
}

std::string Site::constant(const TensorPtr& tensor, std::string_view role) {
    return replacement_.addConstant(tensor, role);
}

std::string Site::int64s(const Integers& values, std::string_view role) {
    return constant(makeInt64s(values), role);
}

std::string Site::add(std::string op, Names inputs, Attributes attributes, std::string output) {
    if (output.empty()) output = freshName(op);
    addNode({std::move(op), std::move(inputs), {output}, std::move(attributes)}, kWritingOpset);
    return output;
}

void Site::addNode(Node helper, int64_t writtenFor) {
    const std::string op = helper.op;
    Site site(replacement_, std::move(helper), writtenFor);
    replacement_.infer(site.node, writtenFor);
    const auto converted = attempt([&] {
        stepToTarget(site);
        if (site.isDissolved()) return;
        requireForm(site);
        if (const auto misfit = findTypeMisfit(site, target())) throw Failure(*misfit);
    });
    if (!converted) fail("it would take a new {}, for which {}", op, converted.error().message);
    if (!site.isDissolved()) replacement_.add(std::move(site.node));
}

void Site::dissolveInto(const Names& results) {
    for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
        const std::string& output = node.outputs[slot];
        const std::string result = slot < results.size() ? results[slot] : "";
        if (result.empty() && isRead(slot)) fail("its output {} is read, and is not defined", quote(output));
        if (result.empty() || output.empty()) continue;
        const auto first = static_cast<size_t>(std::ranges::find(results, result) - results.begin());
        const bool isTaken = first < slot && !node.outputs[first].empty();
        const std::string& source = isTaken ? node.outputs[first] : result;
        if (isTaken || !replacement_.renameResult(result, output, firstPart_))
            add("Identity", {source}, {}, output);
    }
    isDissolved_ = true;
}

void Site::append(size_t outputSlot, std::string op, Names moreInputs, Attributes attributes) {
    if (output(outputSlot).empty()) return;
    std::string result = std::exchange(node.outputs[outputSlot], freshName(node.op));
    moreInputs.insert(moreInputs.begin(), node.outputs[outputSlot]);
    add(std::move(op), std::move(moreInputs), std::move(attributes), std::move(result));
}

void Site::become(std::string op, Names inputs, Attributes attributes) {
    node.op = std::move(op);
    node.inputs = std::move(inputs);
    node.attributes = std::move(attributes);
    opset = kWritingOpset;
}

void Site::warn(const std::string& text) {
    std::vector<NodeRef>& nodes = replacement_.context().warnings[text];
    if (nodes.empty() || nodes.back() != replacement_.ref()) nodes.push_back(replacement_.ref());
}

}  // namespace scalpel::opset

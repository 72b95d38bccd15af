#include "core/analysis/shapes/size_names.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/dimension_names.h"

namespace scalpel {
namespace {

bool isShortWord(std::string_view name) {
    constexpr size_t kLongest = 16;
    return !name.empty() && name.size() <= kLongest && std::isalpha(static_cast<uint8_t>(name[0])) != 0 &&
           std::ranges::all_of(name,
                               [](uint8_t letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

bool selects(const Node& node) {
    return node.isOneOf({"Compress", "NonMaxSuppression", "NonZero", "Unique"});
}

}  // namespace

SizeNames::SizeNames(const Shapes& shapes) : shapes_(shapes) {
    const ModelIndex& index = *shapes.index;
    std::vector<ValueRef> open;
    const auto visit = [&](ValueRef value) {
        if (value == kNone) return;
        const FactDigest& digest = shapes.digests[value];
        if (digest.hasOpenDims) open.push_back(value);
        if (digest.hasOpenDims || digest.hasOpenValues) noteSources(value);
    };
    std::ranges::for_each(index.scope(kMainScope).inputs, visit);
    for (const Scope& scope : index.scopes()) {
        for (const NodeRef node : scope.order) std::ranges::for_each(index.node(node).outputs, visit);
    }
    if (!open.empty()) taken_ = inputSymbols(index);
    for (const ValueRef value : open) {
        for (const Expr& dim : shapes.fact(value).dims.value_or(Exprs())) {
            for (const std::string& unknown : dim.unknowns()) {
                const auto source = sources_.find(unknown);
                if (source != sources_.end() && source->second.value != kNone && source->second.name.empty())
                    source->second.name = freshName(source->second);
            }
        }
    }
}

// Whether a size that first stands in the node's result is the data's doing, and no gap of the inference.
bool SizeNames::decidesSizes(const IndexedNode& entry) const {
    if (selects(*entry.node) || entry.node->isOneOf({"ConcatFromSequence", "Loop"})) return true;
    for (const ScopeRef body : entry.bodies) {
        const auto decides = [&](NodeRef inner) { return decidesSizes(shapes_.index->node(inner)); };
        if (std::ranges::any_of(shapes_.index->scope(body).nodes, decides)) return true;
    }
    const auto isFromData = [&](const Expr& expr) {
        return std::ranges::any_of(expr.unknowns(), [&](const std::string& unknown) {
            const auto source = sources_.find(unknown);
            return source != sources_.end() && source->second.value != kNone;
        });
    };
    return std::ranges::any_of(shapes_.factsOf(entry.inputs), [&](const FactPtr& fact) {
        return fact && (std::ranges::any_of(fact->dims.value_or(Exprs()), isFromData) ||
                        std::ranges::any_of(fact->values.value_or(Exprs()), isFromData));
    });
}

// An unknown belongs to the first tensor that has it.
void SizeNames::noteSources(ValueRef value) {
    const Fact& fact = shapes_.fact(value);
    const NodeRef producer = shapes_.index->value(value).producer;
    for (const Expr& dim : fact.dims.value_or(Exprs())) {
        if (!dim.hasUnknowns() || sources_.contains(dim.text())) continue;
        // The members of a sequence may differ in size.
        const bool isNamed =
            producer != kNone && fact.wrappers.empty() && decidesSizes(shapes_.index->node(producer));
        sources_.emplace(dim.text(), Source{isNamed ? value : kNone, true});
    }
    for (const Expr& element : fact.values.value_or(Exprs())) {
        if (element.hasUnknowns()) sources_.try_emplace(element.text(), Source{value, false});
    }
}

std::string SizeNames::freshName(const Source& source) {
    const Value& value = shapes_.index->value(source.value);
    const bool isOnlyElement = !source.isDimension && shapes_.fact(source.value).followedCount() == 1;
    if (isOnlyElement && isShortWord(value.name) && taken_.emplace(value.name).second)
        return std::string(value.name);
    std::string stem = "size";
    if (source.isDimension) {
        const Node& node = *shapes_.index->node(value.producer).node;
        stem = selects(node) ? lowercase(node.op) : "length";
        if (node.is("NonMaxSuppression")) stem = "nms";
    }
    std::string name;
    while (name.empty() || !taken_.insert(name).second) name = formatted("{}{}", stem, ++counts_[stem]);
    return name;
}

Type SizeNames::type(ValueRef value) const {
    Fact fact = {shapes_.fact(value).element, shapes_.fact(value).wrappers, shapes_.fact(value).dims};
    const auto symbolFor = [&](const std::string& unknown) -> std::optional<Expr> {
        const auto source = sources_.find(unknown);
        if (source == sources_.end() || source->second.name.empty()) return std::nullopt;
        return Expr::dataSymbol(source->second.name, source->second.isDimension);
    };
    for (Expr& dim : fact.dims ? std::span(*fact.dims) : std::span<Expr>()) {
        if (dim.hasUnknowns()) dim = attempt([&] { return dim.substituted(symbolFor); }).value_or(dim);
    }
    return fact.type();
}

std::vector<std::string> SizeNames::explain(ValueRef value) const {
    std::set<std::string> lines;
    for (const Expr& dim : shapes_.fact(value).dims.value_or(Exprs())) {
        for (const std::string& unknown : dim.unknowns()) {
            const auto found = sources_.find(unknown);
            if (found == sources_.end() || found->second.name.empty()) continue;
            const auto& [origin, isDimension, name] = found->second;
            const Value& tensor = shapes_.index->value(origin);
            if (isDimension && selects(*shapes_.index->node(tensor.producer).node)) {
                lines.insert(formatted("{} is how many {} selects.", name,
                                       describe(*shapes_.index->node(tensor.producer).node)));
            } else {
                lines.insert(formatted("{} is a {} of {}.", name, isDimension ? "dimension" : "value",
                                       quote(tensor.name)));
            }
        }
    }
    return {lines.begin(), lines.end()};
}

}  // namespace scalpel

#include "core/workflow/cures.h"

#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/edit/decompose/decompositions.h"
#include "core/edit/fuse/fuse.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "core/model/dimension_names.h"
#include "core/model/reach.h"

namespace scalpel {
namespace {

Cure cureBy(std::string id, Arguments arguments = {}) {
    return {{std::move(id), std::move(arguments)}};
}

Cure question(std::string id, Arguments arguments) {
    return {.edit = {std::move(id), std::move(arguments)}, .needsUser = true};
}

Cure opsetCure(int64_t present, const Limits& wanted) {
    const auto nearest =
        std::clamp(present, static_cast<int64_t>(wanted.lowest), static_cast<int64_t>(wanted.highest));
    return {{"opset", {{"opsets", {std::to_string(nearest)}}}}, formatted("Convert to opset {}", nearest)};
}

std::optional<ElementType> usualSubstitute(ElementType element) {
    using enum ElementType;
    switch (element) {
        case Double:
        case Float16:
        case BFloat16: return Float;
        case Int32:
        case UInt32:
        case UInt64: return Int64;
        case Bool:
        case Int8:
        case UInt8:
        case Int16:
        case UInt16:
        case Int64: return Int32;
        default: return std::nullopt;
    }
}

bool isRefusal(const Problem& problem) {
    return problem.kind.starts_with("target_") || problem.kind == "runtime";
}

}  // namespace

CureFinder::CureFinder(SnapshotPtr snapshot, const Target& target, const Progress& progress)
    : snapshot_(std::move(snapshot)),
      target_(target),
      progress_(progress),
      shapes_(snapshot_->shapes(progress)),
      index_(snapshot_->index()),
      isConstant_(findConstants(shapes_)) {}

std::vector<Cure> CureFinder::curesFor(const Problem& problem) const {
    if (!isRefusal(problem)) return problem.cure ? std::vector{*problem.cure} : std::vector<Cure>();
    if (problem.kind == "target_shape_input")
        return {
            question("freeze_inputs", {{"values", {formatted("{}=", index_.value(problem.value).name)}}})};
    return problem.node == kNone ? curesForModel(problem) : curesForNode(problem);
}

std::vector<Cure> CureFinder::curesForModel(const Problem& problem) const {
    if (problem.kind == "target_shape") return {shapeQuestion(problem.value)};
    if (problem.kind == "target_unfolded") return {cureBy("fold")};
    // ONNX Runtime's optimiser can fail on such an If, and then names no node.
    const auto isDecided = [this](const IndexedNode& entry) { return isDecidedIf(entry); };
    if (problem.kind == "runtime" && std::ranges::any_of(index_.nodes(), isDecided)) return {cureBy("fold")};
    if (problem.kind == "target_dimension") {
        Type type = index_.value(problem.value).input->type;
        for (Dim& dim : type.shape.value()) {
            if (!isNamed(dim)) dim.symbol.clear();
        }
        return {{{"inputs", {{"inputs", {typedName(index_.value(problem.value).name, type)}}}},
                 "Leave them unnamed"}};
    }
    if (problem.kind == "target_unbounded")
        return {question("bound", {{"bounds", {addressOf(index_, problem.value) + ':'}}})};
    const auto range = target_.opsets.find("");
    const int64_t present = index_.standardOpset(kMainScope);
    const bool isOutside =
        range != target_.opsets.end() && !range->second.contain(static_cast<double>(present));
    if (problem.kind == "target_opset" && isOutside) return {opsetCure(present, range->second)};
    return {};
}

Cure CureFinder::shapeQuestion(ValueRef input) const {
    const ValueInfo& declared = *index_.value(input).input;
    StringList sizes;
    bool areAllNamed = declared.type.shape.has_value();
    for (const Dim& dim : declared.type.shape.value_or(Shape())) {
        areAllNamed &= dim.value || isNamed(dim);
        if (isNamed(dim) && !std::ranges::contains(sizes, dim.symbol + '='))
            sizes.push_back(dim.symbol + '=');
    }
    if (areAllNamed) return question("pin", {{"sizes", sizes}});
    const std::string type = toString(declared.type);
    const std::string shape = declared.type.shape ? type.substr(type.find('[')) : "[?]";
    return question("inputs", {{"inputs", {formatted("{}:{}", declared.name, shape)}}});
}

bool CureFinder::isDecidedIf(const IndexedNode& entry) const {
    return entry.is("If") && entry.input(0) != kNone && isConstant_[entry.input(0)];
}

bool CureFinder::foldsAway(const IndexedNode& entry, ValueRef operand) const {
    const auto isComputed = [&](ValueRef value) {
        return value != kNone && isConstant_[value] && !index_.storedValue(value);
    };
    if (entry.node->is("DequantizeLinear")) return isComputed(operand);
    return isDecidedIf(entry) || isComputed(entry.output(0)) || isComputed(operand);
}

std::vector<Cure> CureFinder::curesForNode(const Problem& problem) const {
    const IndexedNode& entry = index_.node(problem.node);
    const Node& node = *entry.node;
    std::vector<ValueRef> operands(std::from_range, entry.inputs);
    operands.append_range(entry.outputs);
    const auto isSequence = [&](ValueRef value) {
        return value != kNone && !shapes_.fact(value).wrappers.empty();
    };
    std::vector<Cure> cures;
    if (entry.callee != kNone) cures.push_back(cureBy("inline_functions"));
    if (std::ranges::any_of(operands, isSequence)) cures.push_back(cureBy("replace_sequences"));
    if (foldsAway(entry, problem.operand)) cures.push_back(cureBy("fold"));
    if (node.is("Loop") && entry.input(1) == kNone) cures.push_back(cureBy("loop_conditions"));
    const auto scatters = [](const IndexedNode& other) { return other.node->is("ScatterND"); };
    if (node.is("NonZero") && std::ranges::any_of(index_.nodes(), scatters))
        cures.push_back(cureBy("masks_to_where"));
    if (const std::optional<Cure> branch = branchCure(problem.node)) cures.push_back(*branch);
    if (problem.kind == "target_type") cures.append_range(typeCures(node, problem.operand));
    if (problem.kind == "target_opset") {
        for (const OperatorRule& form : *target_.formsOf(node))
            cures.push_back(opsetCure(index_.standardOpset(entry.scope), form.opsets.value()));
    }
    if (problem.kind != "target_shape" && entry.callee == kNone && opset::canDecompose(node))
        cures.push_back(
            {{"decompose", {{"operators", {opset::qualifiedName(node)}}}}, "Decompose " + node.op});
    if (index_.scope(entry.scope).function) cures.push_back(cureBy("inline_functions"));
    const bool selectsByData = node.isOneOf({"NonZero", "NonMaxSuppression", "Unique", "Compress"});
    if (selectsByData || problem.kind == "target_shape") {
        if (const std::optional<Cure> cut = cutBefore({problem.node})) cures.push_back(*cut);
    }
    return cures;
}

std::vector<Cure> CureFinder::typeCures(const Node& node, ValueRef operand) const {
    const ElementType element = shapes_.fact(operand).element;
    if (element == ElementType::Float) return {question("fp16", {})};
    const std::optional<ElementType> substitute = usualSubstitute(element);
    if (!substitute || !shapes_.fact(operand).wrappers.empty()) return {};
    const StringList types = {formatted("{}:{}", toString(element), toString(*substitute))};
    const std::string caption = "Compute as " + toString(*substitute);
    std::vector<Cure> cures = {{{"retype", {{"types", types}, {"operators", {node.op}}}}, caption},
                               {{"retype", {{"types", types}}}, caption},
                               {{"retype", {{"types", types}, {"ends", {}}}}, caption}};
    // A target that lacks float64 for one operator lacks it for all.
    if (element == ElementType::Double) cures.erase(cures.begin());
    return cures;
}

// If the nodes after the If fit only one branch's rank, the other branch can only have ended in a failure.
std::optional<Cure> CureFinder::branchCure(NodeRef node) const {
    const IndexedNode& entry = index_.node(node);
    if (!entry.node->is("If") || entry.bodies.size() != 2 || entry.output(0) == kNone) return std::nullopt;
    const auto rankOf = [&](ValueRef value) { return shapes_.fact(value).dims.transform(&Exprs::size); };
    const auto mayAgree = [&](ValueRef a, ValueRef b) {
        return !rankOf(a) || !rankOf(b) || rankOf(a) == rankOf(b);
    };
    if (std::ranges::equal(index_.scope(entry.bodies[0]).outputs, index_.scope(entry.bodies[1]).outputs,
                           mayAgree))
        return std::nullopt;
    const auto countMisfits = [&, graph = index_.scope(entry.scope).address](const Shapes& shapes) {
        return std::ranges::count_if(findMisfits(shapes) | std::views::keys, [&](NodeRef misfit) {
            return shapes.index->scope(shapes.index->node(misfit).scope).address == graph;
        });
    };
    const StringList address = {addressOfNode(index_, node)};
    std::vector<Cure> fitting;
    for (const char* branch : {"then", "else"}) {
        const Edit edit{"take_branch", {{"node", address}, {"branch", {branch}}}};
        const auto taken = applyEdit(snapshot_, edit, progress_);
        if (!taken) return std::nullopt;
        if (countMisfits(taken->snapshot->shapes(progress_)) <= countMisfits(shapes_))
            fitting.push_back({edit, formatted("Keep the {} branch", branch)});
    }
    return fitting.size() == 1 ? fitting.front() : question("take_branch", {{"node", address}});
}

std::optional<Cure> CureFinder::cutBefore(std::vector<NodeRef> nodes) const {
    std::vector<ValueRef> results;
    for (NodeRef& node : nodes) {
        while (index_.scope(index_.node(node).scope).owner != kNone)
            node = index_.scope(index_.node(node).scope).owner;
        if (index_.node(node).scope != kMainScope) return std::nullopt;
        std::ranges::copy_if(index_.node(node).outputs, std::back_inserter(results),
                             [](ValueRef value) { return value != kNone; });
    }
    std::vector<bool> isCutOff = findDownstream(index_, results);
    for (const NodeRef node : nodes) isCutOff[node] = true;
    StringList outputs;
    for (const NodeRef node : index_.scope(kMainScope).order) {
        for (const ValueRef value : isCutOff[node] ? std::vector<ValueRef>() : index_.node(node).outputs) {
            if (value == kNone || isConstant_[value] || shapes_.fact(value).values) continue;
            const auto crossesCut = [&](const Use& use) {
                return isCutOff[readerInScope(index_, value, use)];
            };
            if (index_.value(value).isOutput || std::ranges::any_of(index_.value(value).uses, crossesCut))
                outputs.emplace_back(index_.value(value).name);
        }
    }
    if (outputs.empty()) return std::nullopt;
    return Cure{{"extract", {{"outputs", outputs}}}, "Cut before it", true};
}

std::vector<Edit> CureFinder::lastResorts() const {
    std::vector<Edit> edits = {{"fold"}};
    for (const FusionCount& fusion : countFusions(snapshot_, progress_)) {
        if (fusion.count > 0 && target_.operators.contains(fusion.op))
            edits.push_back({"fuse", {{"operators", {fusion.op}}}});
    }
    edits.push_back({"simplify"});
    return edits;
}

void attachCures(Problems& problems, const SnapshotPtr& snapshot, const Target& target,
                 const Progress& progress) {
    if (std::ranges::none_of(problems, isRefusal)) return;
    const CureFinder finder(snapshot, target, progress);
    for (Problem& problem : problems) {
        if (problem.cure) continue;
        const std::vector<Cure> cures = finder.curesFor(problem);
        if (!cures.empty()) problem.cure = cures.front();
    }
}

}  // namespace scalpel

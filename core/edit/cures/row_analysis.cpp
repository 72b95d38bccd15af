#include "core/edit/cures/row_analysis.h"

#include "core/model/reach.h"

namespace scalpel {
namespace {

enum class Role : uint8_t {
    Unknown,
    Fixed,      // It does not depend on the selection.
    Count,      // A size or a shape, which depends only on the number of rows.
    Rows,       // Each row depends on that row of the selections alone.
    Positions,  // Each row holds its own number.
    Places,     // Indices for a ScatterND, with which each row points into itself.
    Shaped,     // It has the rows, and only its shape may be read.
};

class RowAnalysis {
public:
    RowAnalysis(const Rewriter& at, ValueRef indices)
        : at_(at),
          indices_(indices),
          count_(at.dims(indices)->front()),
          isAfter_(findDownstream(at.index(), {indices})) {}

    Role roleOf(ValueRef value) {
        const NodeRef producer = value == kNone ? kNone : at_.index().value(value).producer;
        if (value == indices_) return Role::Unknown;
        if (producer == kNone || at_.index().node(producer).scope != at_.entry().scope || !isAfter_[producer])
            return Role::Fixed;
        if (const auto known = roles_.find(value); known != roles_.end()) return known->second;
        function.nodes.insert(producer);
        const Role role = at_.producer(value) ? classify(value, producer) : Role::Unknown;
        return roles_[value] = role;
    }

    RowFunction function;

private:
    bool hasRows(ValueRef value) const {
        const Exprs* dims = at_.dims(value);
        return dims && !dims->empty() && dims->front() == count_ &&
               toIntegers({dims->begin() + 1, dims->end()});
    }

    Role classify(ValueRef value, NodeRef ref) {
        const IndexedNode& entry = at_.index().node(ref);
        const Node& node = *entry.node;
        if (node.is("GatherND") && entry.input(1) == indices_) {
            function.gathers.push_back(ref);
            return hasRows(value) && node.integer("batch_dims", 0) == 0 ? Role::Rows : Role::Unknown;
        }
        std::vector<Role> roles(entry.inputs.size());
        std::ranges::transform(entry.inputs, roles.begin(), [this](ValueRef input) { return roleOf(input); });
        if (std::ranges::contains(roles, Role::Unknown)) return Role::Unknown;
        const auto isSize = [](Role role) { return role == Role::Fixed || role == Role::Count; };
        if (node.is("Shape") || std::ranges::all_of(roles, isSize)) {
            if (at_.fact(value).values) return Role::Count;
        }
        if (!hasRows(value)) return Role::Unknown;
        if (node.is("ConstantOfShape")) return Role::Rows;
        if (node.is("Range")) {
            const bool countsRows = at_.fact(entry.input(0)).staticValues() == Integers{0} &&
                                    at_.fact(entry.input(2)).staticValues() == Integers{1};
            return countsRows ? Role::Positions : Role::Shaped;
        }
        if (node.isOneOf({"Reshape", "Unsqueeze", "Squeeze", "Flatten", "Expand"}))
            return afterMoving(entry, roles.front(), value);
        if (node.is("ScatterND"))
            return roles == std::vector{Role::Rows, Role::Places, Role::Rows} ? Role::Rows : Role::Shaped;
        if (listsPlaces(entry, roles)) return Role::Places;
        return keepsRowsApart(entry, roles, at_.dims(value)->size()) ? Role::Rows : Role::Shaped;
    }

    Role afterMoving(const IndexedNode& entry, Role source, ValueRef result) const {
        const size_t rank = at_.dims(result)->size();
        if (!entry.node->is("Expand"))
            return source == Role::Rows || source == Role::Positions ? source : Role::Shaped;
        if (source == Role::Fixed)
            return isSameForAllRows(at_.dims(entry.input(0)), rank) ? Role::Rows : Role::Shaped;
        const bool keepsAxis = hasRows(entry.input(0)) && at_.dims(entry.input(0))->size() == rank;
        return keepsAxis && source != Role::Places ? source : Role::Shaped;
    }

    bool listsPlaces(const IndexedNode& entry, std::span<const Role> roles) const {
        if (!entry.node->is("Concat") || roles.front() != Role::Positions) return false;
        const Exprs& first = *at_.dims(entry.input(0));
        return first.size() > 1 && first.back() == Expr(1) &&
               normaliseAxis(entry.node->integer("axis", 0), first.size()) == first.size() - 1 &&
               std::ranges::count(roles, Role::Rows) == std::ssize(roles) - 1;
    }

    // The axes along which the node works, if it is one that leaves the others alone.
    std::optional<Integers> workingAxes(const IndexedNode& entry) const {
        const Node& node = *entry.node;
        const bool isOld = at_.index().standardOpset(entry.scope) < 13;
        if (node.isOneOf({"Softmax", "LogSoftmax"})) return Integers{node.integer("axis", isOld ? 1 : -1)};
        if (node.isOneOf({"LayerNormalization", "RMSNormalization"}))
            return Integers{node.integer("axis", -1)};
        if (node.isOneOf({"Gather", "GatherElements", "Concat", "Split", "ArgMax", "ArgMin"}))
            return Integers{node.integer("axis", 0)};
        if (node.is("CumSum")) return at_.fact(entry.input(1)).staticValues();
        if (node.is("Slice")) return at_.integers(entry, 3, "axes");
        if (node.op.starts_with("Reduce")) return at_.integers(entry, 1, "axes");
        const std::optional<Integers> pads =
            node.is("Pad") && entry.input(3) == kNone ? at_.integers(entry, 1, "pads") : std::nullopt;
        if (pads && !pads->empty() && pads->front() == 0 && (*pads)[pads->size() / 2] == 0)
            return Integers{-1};
        return std::nullopt;
    }

    bool keepsRowsApart(const IndexedNode& entry, std::span<const Role> roles, size_t rank) const {
        const Node& node = *entry.node;
        if (isElementwise(node)) {
            return std::ranges::all_of(std::views::zip(entry.inputs, roles), [&](const auto& operand) {
                const auto [value, role] = operand;
                if (role == Role::Rows) return at_.dims(value)->size() == rank;
                return value == kNone || (role == Role::Fixed && isSameForAllRows(at_.dims(value), rank));
            });
        }
        const std::optional<Integers> axes = roles.front() == Role::Rows ? workingAxes(entry) : std::nullopt;
        if (!axes || axes->empty()) return false;
        const auto isRowAxis = [&](int64_t axis) {
            return normaliseAxis(axis, at_.dims(entry.input(0))->size()).value_or(0) == 0;
        };
        const Role others = node.isOneOf({"GatherElements", "Concat"}) ? Role::Rows : Role::Fixed;
        return std::ranges::none_of(*axes, isRowAxis) &&
               std::ranges::count(roles.subspan(1), others) == std::ssize(roles) - 1;
    }

    const Rewriter& at_;
    ValueRef indices_;
    Expr count_;
    std::vector<bool> isAfter_;
    std::map<ValueRef, Role> roles_;
};

}  // namespace

bool isElementwise(const Node& node) {
    return node.isOneOf({"Abs",         "Add",         "And",      "Cast",
                         "Ceil",        "Clip",        "Cos",      "Div",
                         "Elu",         "Equal",       "Erf",      "Exp",
                         "Floor",       "Gelu",        "Greater",  "GreaterOrEqual",
                         "HardSigmoid", "HardSwish",   "Identity", "LeakyRelu",
                         "Less",        "LessOrEqual", "Log",      "Max",
                         "Min",         "Mish",        "Mul",      "Neg",
                         "Not",         "Or",          "Pow",      "Reciprocal",
                         "Relu",        "Round",       "Sigmoid",  "Sign",
                         "Sin",         "Softplus",    "Sqrt",     "Sub",
                         "Tan",         "Tanh",        "Where"});
}

bool isSameForAllRows(const Exprs* operand, size_t rank) {
    return operand != nullptr &&
           (operand->size() < rank || (operand->size() == rank && operand->front() == Expr(1)));
}

std::optional<RowFunction> findRowFunction(const Rewriter& at, ValueRef indices, ValueRef result) {
    if (!at.dims(indices) || at.dims(indices)->size() != 2) return std::nullopt;
    RowAnalysis analysis(at, indices);
    if (analysis.roleOf(result) != Role::Rows) return std::nullopt;
    return std::move(analysis.function);
}

}  // namespace scalpel

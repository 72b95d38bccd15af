#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/edit/cures/axis_builder.h"
#include "core/edit/cures/row_analysis.h"
#include "core/edit/declaration.h"
#include "core/edit/pass_report.h"
#include "core/model/reach.h"
#include "core/rewrite/certain_shapes.h"
#include "core/rewrite/rewriter.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/unused.h"

// x[mask] = f(y[mask]) is exported as NonZero, GatherND, f and ScatterND. If f treats each element alone,
// that is Where(mask, f(y), x), whose shapes do not depend on the mask.

namespace scalpel {
namespace {

constexpr int64_t kFirstOpsetWithIntegerMaximum = 12;

class MaskedAssignment {
public:
    MaskedAssignment(Draft& draft, Rewriter& at) : draft_(draft), at_(at), builder_(at.builder()) {}

    bool rewrite() {
        const IndexedNode& scatter = at_.entry();
        const Exprs* dims = at_.dims(scatter.input(0));
        mask_ = maskOf(scatter.input(1));
        if (!dims || mask_ == kNone || !leads(mask_, *dims)) return false;
        mask_ = beforeSpreading(mask_);
        maskRank_ = at_.dims(mask_)->size();
        rowDims_.assign(dims->begin() + std::ssize(*at_.dims(mask_)), dims->end());
        const std::optional<std::string> values = denseUpdates(scatter.input(2));
        if (!values) return false;
        return at_.replaceBy({.op = "Where", .inputs = {condition(), *values, at_.name(scatter.input(0))}});
    }

private:
    bool leads(ValueRef mask, const Exprs& dims) const {
        const Exprs* own = at_.dims(mask);
        return own && !own->empty() && own->size() <= dims.size() &&
               std::equal(own->begin(), own->end(), dims.begin());
    }

    // For column `position` of a table of indices, as x[torch.where(mask)] takes it out: the table.
    ValueRef tableOfColumn(ValueRef column, int64_t position) const {
        const Exprs* dims = at_.dims(column);
        if (!dims || dims->size() != 2 || dims->back() != Expr(1)) return kNone;
        while (const IndexedNode* move = at_.producer(column, {"Squeeze", "Unsqueeze"}))
            column = move->input(0);
        const IndexedNode* slice = at_.producer(column, {"Slice"});
        const bool fits = slice && at_.integers(*slice, 1, "starts") == Integers{position} &&
                          at_.integers(*slice, 3, "axes") == Integers{1};
        return fits ? slice->input(0) : kNone;
    }

    // The mask whose true places these indices list, or kNone.
    ValueRef maskOf(ValueRef indices) const {
        if (const IndexedNode* joined = at_.producer(indices, {"Concat"})) {
            const ValueRef table = tableOfColumn(joined->input(0), 0);
            for (size_t slot = 1; slot < joined->inputs.size(); ++slot) {
                if (tableOfColumn(joined->input(slot), static_cast<int64_t>(slot)) != table) return kNone;
            }
            if (!at_.dims(table) || !at_.dims(indices) ||
                at_.dims(table)->back() != at_.dims(indices)->back() ||
                joined->node->integer("axis", 0) % 2 == 0)
                return kNone;
            indices = table;
        }
        const IndexedNode* turned = at_.producer(indices, {"Transpose"});
        if (!turned || std::ranges::equal(turned->node->integers("perm"), Integers{0, 1})) return kNone;
        const IndexedNode* search = at_.producer(turned->input(0), {"NonZero"});
        return search ? search->input(0) : kNone;
    }

    // A mask over rows is spread over their elements before it is scattered by.
    ValueRef beforeSpreading(ValueRef mask) const {
        const IndexedNode* spread = at_.producer(mask, {"Expand"});
        if (!spread) return mask;
        ValueRef source = spread->input(0);
        const Exprs* padded = at_.dims(source);
        while (const IndexedNode* added = at_.producer(source, {"Unsqueeze"})) source = added->input(0);
        if (!padded || padded->size() != at_.dims(mask)->size()) return mask;
        return leads(source, *padded) && leads(source, *at_.dims(mask)) ? source : mask;
    }

    std::string condition() {
        std::string name = at_.name(mask_);
        if (at_.fact(mask_).element != ElementType::Bool) name = builder_.cast(name, ElementType::Bool);
        if (rowDims_.empty()) return name;
        Integers axes(rowDims_.size());
        std::iota(axes.begin(), axes.end(), static_cast<int64_t>(maskRank_));
        Node unsqueeze{"Unsqueeze", {name}, {builder_.freshName("mask")}};
        builder_.setIntegers(unsqueeze, "axes", axes);
        builder_.add(unsqueeze);
        return unsqueeze.outputs.front();
    }

    // ScatterND takes as many updates as the mask selects. So if the rows are that many already, the steps
    // that bring them into its shape can neither repeat nor drop one.
    std::optional<std::string> denseUpdates(ValueRef updates) {
        bool mayResize = true;
        while (const IndexedNode* step = at_.producer(updates, {"Reshape", "Flatten", "Expand", "Slice"})) {
            const bool resizes = step->node->isOneOf({"Expand", "Slice"});
            if (resizes && !std::exchange(mayResize, false)) return std::nullopt;
            const auto steps = step->node->is("Slice") ? at_.integers(*step, 4, "steps") : Integers();
            if (steps != Integers() && steps != Integers{1}) return std::nullopt;
            updates = step->input(0);
        }
        const Exprs* dims = at_.dims(updates);
        if (!dims || dims->size() > rowDims_.size() + 1) return std::nullopt;
        if (at_.fact(updates).followedCount() == 1) return at_.name(updates);
        const bool hasRows =
            dims->size() == rowDims_.size() + 1 && std::ranges::equal(*dims | std::views::drop(1), rowDims_);
        if (!hasRows) return std::nullopt;
        if (canBeDense(updates)) return dense(updates);
        return withAllRows(updates);
    }

    // The operands that have a row for each true place. Nothing unless the node treats each row alone.
    std::optional<std::vector<size_t>> rowOperands(const IndexedNode& maker) const {
        const Exprs* dims = at_.dims(maker.output(0));
        const bool isProduct = maker.node->is("MatMul") && dims && dims->size() == 2;
        if (!dims || (!isElementwise(*maker.node) && !isProduct)) return std::nullopt;
        std::vector<size_t> slots;
        for (size_t slot = 0; slot < (isProduct ? 1 : maker.inputs.size()); ++slot) {
            const Exprs* operand = at_.dims(maker.input(slot));
            if (maker.input(slot) == kNone || isSameForAllRows(operand, dims->size())) continue;
            // The rows that the mask leaves out may hold a zero.
            const bool mayTrap =
                maker.node->is("Div") && slot > 0 && !isFloat(at_.fact(maker.output(0)).element);
            if (!operand || operand->size() != dims->size() || mayTrap) return std::nullopt;
            slots.push_back(slot);
        }
        return slots.empty() ? std::nullopt : std::optional(slots);
    }

    bool canBeDense(ValueRef rows) {
        if (!checked_.insert(rows).second) return true;
        const IndexedNode* maker = at_.producer(rows);
        if (!maker) return false;
        if (maker->node->is("GatherND")) {
            const Exprs* source = at_.dims(maker->input(0));
            return maskOf(maker->input(1)) == mask_ && maker->node->integer("batch_dims", 0) == 0 && source &&
                   leads(mask_, *source);
        }
        const auto slots = rowOperands(*maker);
        return slots &&
               std::ranges::all_of(*slots, [&](size_t slot) { return canBeDense(maker->input(slot)); });
    }

    // For a tensor with a row for each true place of the mask: one with a row for every place.
    std::string dense(ValueRef rows) {
        const IndexedNode& maker = *at_.producer(rows);
        if (maker.node->is("GatherND")) return at_.name(maker.input(0));
        if (const auto known = dense_.find(rows); known != dense_.end()) return known->second;
        StringList operands = maker.node->inputs;
        const std::vector<size_t> slots = rowOperands(maker).value();
        for (const size_t slot : slots) operands[slot] = dense(maker.input(slot));
        return dense_[rows] = builder_.op(maker.node->op, operands, maker.node->attributes);
    }

    // The table of the mask's true places that the first selection before these rows is made by.
    ValueRef indicesBefore(ValueRef rows) const {
        while (const IndexedNode* maker = at_.producer(rows)) {
            if (maker->node->is("GatherND"))
                return maskOf(maker->input(1)) == mask_ ? maker->input(1) : kNone;
            const auto hasRows = [&](ValueRef input) {
                return at_.dims(input) && !at_.dims(input)->empty() && at_.dims(input)->front().hasUnknowns();
            };
            const auto earlier = std::ranges::find_if(maker->inputs, hasRows);
            rows = earlier == maker->inputs.end() ? kNone : *earlier;
        }
        return kNone;
    }

    // Whether these nodes serve anything but the ScatterND's updates and indices.
    bool haveOtherReaders(const std::set<NodeRef>& nodes) const {
        const ModelIndex& index = at_.index();
        const Scope& scope = index.scope(at_.entry().scope);
        std::vector<ValueRef> needed = scope.outputs;
        needed.push_back(at_.entry().input(0));
        for (const NodeRef node : scope.nodes) {
            const auto isUnread = [&](ValueRef value) {
                return value != kNone && index.value(value).uses.empty();
            };
            const std::span<const ValueRef> results = index.node(node).outputs;
            if (std::ranges::all_of(results, isUnread)) needed.append_range(results);
        }
        const std::vector<bool> isNeeded =
            findUpstream(index, at_.entry().scope, needed, at_.entry().outputs);
        return std::ranges::any_of(nodes, [&](NodeRef node) { return isNeeded[node]; });
    }

    // Leaves the function as it is, and gives it a row for every place. A place that the mask leaves out gets
    // the row of one that it selects, so the function sees no value that it did not see before.
    std::optional<std::string> withAllRows(ValueRef rows) {
        const ValueRef indices = indicesBefore(rows);
        const std::optional<RowFunction> function = findRowFunction(at_, indices, rows);
        const auto readsWholeRows = [&](NodeRef gather) {
            const Exprs* source = at_.dims(at_.index().node(gather).input(0));
            return source && leads(mask_, *source);
        };
        if (!function || at_.index().standardOpset(at_.entry().scope) < kFirstOpsetWithIntegerMaximum ||
            !std::ranges::all_of(function->gathers, readsWholeRows) || haveOtherReaders(function->nodes))
            return std::nullopt;
        AxisBuilder builder(draft_, afterDefinition(at_.index(), indices), {at_.name(indices)});
        const std::string isChosen = builder.cast(builder.reshape(at_.name(mask_), {-1}), ElementType::Bool);
        const std::string places =
            builder.op("Range", {builder.scalar(0), builder.sizeOf(isChosen, 0), builder.scalar(1)});
        const std::string chosen = builder.op("Mul", {places, builder.cast(isChosen, ElementType::Int64)});
        const std::string picks = builder.op("Where", {isChosen, places, builder.op("ReduceMax", {chosen})});
        for (const NodeRef ref : function->gathers) {
            const IndexedNode& gather = at_.index().node(ref);
            Integers shape = {-1};
            shape.append_range(
                toIntegers(Exprs(std::from_range, *at_.dims(gather.output(0)) | std::views::drop(1)))
                    .value());
            const std::string all =
                AxisBuilder(draft_, beforeNode(at_.index(), ref), {at_.name(gather.output(0))})
                    .reshape(at_.name(gather.input(0)), shape);
            Node& node = draft_.node(ref);
            node.op = "Gather";
            node.inputs = {all, picks};
            node.attributes.clear();
        }
        for (const NodeRef node : function->nodes) forgetResultTypes(draft_, node);
        draft_.report.warnings.push_back(formatted(
            "If {} selects nothing, the nodes after it now run on its first place, which they may not take.",
            quote(at_.name(mask_))));
        const std::string shape = builder_.op("Shape", {at_.name(at_.entry().input(0))});
        return builder_.op("Reshape", {at_.name(rows), shape});
    }

    Draft& draft_;
    Rewriter& at_;
    Builder builder_;
    ValueRef mask_ = kNone;
    size_t maskRank_ = 0;
    Exprs rowDims_;
    std::set<ValueRef> checked_;
    std::map<ValueRef, std::string> dense_;
};

void turnMasksIntoWhere(Draft& draft) {
    const SnapshotPtr before = draft.snapshot();
    const std::shared_ptr<const Shapes> shapes = CertainShapes(draft).now();
    const size_t count = Rewriter(draft, *shapes).sweep([&](Rewriter& at) {
        const bool assigns = at.node().is("ScatterND") && at.node().text("reduction", "none") == "none";
        return assigns && MaskedAssignment(draft, at).rewrite();
    });
    if (count == 0) {
        draft.report.notes.emplace_back("The model has no masked assignment that Where can replace.");
        return;
    }
    draft.commit();
    removeOrphans(draft, before->index());
    reportChange(draft, formatted("Turned {} into Where", counted(count, "masked assignment")),
                 before->index());
}

}  // namespace

EditKind masksEdit() {
    return Declaration<>({.id = "masks_to_where",
                          .title = "Turn masks into Where",
                          .help = "Put Where in the place of a NonZero with its gather and scatter",
                          .reach = Reach::Pass})
        .menu({.section = Section::Cures})
        .appliedBy(turnMasksIntoWhere);
}

}  // namespace scalpel

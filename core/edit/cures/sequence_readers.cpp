#include "core/edit/cures/axis_builder.h"
#include "core/edit/cures/sequences.h"
#include "core/rewrite/splice.h"

namespace scalpel {
namespace {

constexpr int64_t kMostMembers = 4096;

// A member of a sequence: a whole tensor, or a stretch of one along an axis.
struct Member {
    ValueRef tensor = kNone;
    std::optional<int64_t> axis;
    int64_t start = 0;
    int64_t end = 0;
    bool dropsAxis = false;
};

using Members = std::vector<Member>;

class ReaderReplacement {
public:
    ReaderReplacement(Draft& draft, const Shapes& shapes, NodeRef reader)
        : draft_(draft),
          shapes_(shapes),
          index_(*shapes.index),
          ref_(reader),
          entry_(index_.node(reader)),
          builder_(draft, inFragment(fragment_, entry_.scope), {std::string(nodeAddress(*entry_.node))}) {}

    bool apply() {
        const std::optional<std::string> result = write();
        if (!result || readsHiddenName_) return false;
        Node* last = fragment_.parts.empty() ? nullptr : std::get_if<Node>(&fragment_.parts.back());
        if (last && last->outputs.front() == *result) {
            last->outputs.front() = entry_.node->outputs.front();
        } else {
            builder_.op("Identity", {*result}, {}, entry_.node->outputs.front());
        }
        splice(draft_, std::array{ref_}, std::move(fragment_));
        return true;
    }

private:
    const Fact& fact(ValueRef value) const { return certainFact(shapes_, value); }

    std::string name(ValueRef value) {
        readsHiddenName_ |= index_.lookUp(entry_.scope, index_.value(value).name) != value;
        return std::string(index_.value(value).name);
    }

    std::optional<int64_t> number(ValueRef value) const {
        const std::optional<Integers> values = fact(value).staticValues();
        return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
    }

    std::optional<std::string> write() {
        const Node& node = *entry_.node;
        const std::optional<Members> members = membersOf(entry_.input(0));
        const IndexedNode* split = madeBy(index_, entry_.input(0), "SplitToSequence");
        const bool hasSlices = split && splitsIntoSlices(*split);
        if (node.is("SequenceLength")) {
            if (members) return builder_.scalar(std::ssize(*members));
            if (hasSlices) return builder_.sizeOf(name(split->input(0)), split->node->integer("axis", 0));
        } else if (node.is("ConcatFromSequence")) {
            if (members && !members->empty())
                return builder_.join(tensorsOf(*members), node.integer("axis", 0),
                                     node.integer("new_axis", 0) != 0);
        } else if (entry_.input(1) != kNone) {
            if (members && number(entry_.input(1))) return memberAt(*members, *number(entry_.input(1)));
            if (hasSlices) return sliceAt(*split);
            if (members && haveOneShape(*members))
                return builder_.gather(builder_.join(tensorsOf(*members), 0, true), positionAs({}), 0);
        }
        return std::nullopt;
    }

    // ONNX Runtime heeds `keepdims` also if a scalar gives the size, and PyTorch relies on that.
    bool dropsAxis(const IndexedNode& split) const {
        const bool listsSizes = split.input(1) != kNone && fact(split.input(1)).dims != Exprs();
        return split.node->integer("keepdims", 1) == 0 && !listsSizes;
    }

    bool splitsIntoSlices(const IndexedNode& split) const {
        const Fact& sizes = fact(split.input(1));
        return split.input(1) == kNone || (sizes.dims && (sizes.fill == 1 || number(split.input(1)) == 1));
    }

    std::optional<Members> partsOf(const IndexedNode& split) const {
        const std::optional<Exprs>& dims = fact(split.input(0)).dims;
        const auto axis = dims ? normaliseAxis(split.node->integer("axis", 0), dims->size()) : std::nullopt;
        std::optional<Integers> sizes =
            split.input(1) == kNone ? Integers{1} : fact(split.input(1)).staticValues();
        if (!axis || !sizes) return std::nullopt;
        if (split.input(1) == kNone || fact(split.input(1)).dims == Exprs()) {
            const int64_t size = sizes->front();
            const std::optional<int64_t> length = (*dims)[*axis].number();
            if (!length || size < 1 || *length / size > kMostMembers || (size > 1 && dropsAxis(split)))
                return std::nullopt;
            sizes->assign(*length / size, size);
            if (*length % size != 0) sizes->push_back(*length % size);
        }
        Members parts;
        for (const int64_t size : *sizes) {
            const int64_t start = parts.empty() ? 0 : parts.back().end;
            parts.push_back(
                {split.input(0), static_cast<int64_t>(*axis), start, start + size, dropsAxis(split)});
        }
        return parts;
    }

    std::optional<Members> firstMembers(ValueRef sequence) const {
        if (const IndexedNode* split = madeBy(index_, sequence, "SplitToSequence")) return partsOf(*split);
        if (const IndexedNode* list = madeBy(index_, sequence, "SequenceConstruct")) {
            if (std::ranges::contains(list->inputs, kNone)) return std::nullopt;
            return Members(list->inputs.begin(), list->inputs.end());
        }
        const NodeRef producer = index_.value(sequence).producer;
        if (producer != kNone && index_.node(producer).node->is("SequenceEmpty")) return Members();
        return std::nullopt;
    }

    // Nothing unless their number is known.
    std::optional<Members> membersOf(ValueRef sequence) const {
        std::vector<const IndexedNode*> changes;
        while (true) {
            const IndexedNode* change = madeBy(index_, sequence, "SequenceInsert");
            if (!change) change = madeBy(index_, sequence, "SequenceErase");
            if (!change) change = madeBy(index_, sequence, "Identity");
            if (!change) break;
            if (!change->node->is("Identity")) changes.push_back(change);
            sequence = change->input(0);
        }
        std::optional<Members> members = firstMembers(sequence);
        for (const IndexedNode* change : changes | std::views::reverse) {
            if (!members || !applyChange(*change, *members)) return std::nullopt;
        }
        return members;
    }

    bool applyChange(const IndexedNode& change, Members& members) const {
        const bool inserts = change.node->is("SequenceInsert");
        const int64_t last = std::ssize(members) - (inserts ? 0 : 1);
        const ValueRef given = change.input(inserts ? 2 : 1);
        std::optional<int64_t> position = given == kNone ? last : number(given);
        if (position && *position < 0) *position += std::ssize(members);
        if (!position || *position < 0 || *position > last || (inserts && change.input(1) == kNone))
            return false;
        if (inserts) {
            members.insert(members.begin() + *position, {change.input(1)});
        } else {
            members.erase(members.begin() + *position);
        }
        return true;
    }

    bool haveOneShape(const Members& members) const {
        const auto isLikeFirst = [&](const Member& member) {
            const std::optional<Exprs>& dims = fact(member.tensor).dims;
            return !member.axis && dims && dims == fact(members.front().tensor).dims;
        };
        return !members.empty() && std::ranges::all_of(members, isLikeFirst);
    }

    std::string tensorOf(const Member& member) {
        if (!member.axis) return name(member.tensor);
        if (member.dropsAxis)
            return builder_.gather(name(member.tensor), builder_.scalar(member.start), *member.axis);
        return builder_.op("Slice", {name(member.tensor), builder_.int64s({member.start}),
                                     builder_.int64s({member.end}), builder_.int64s({*member.axis})});
    }

    StringList tensorsOf(const Members& members) {
        StringList tensors;
        for (const Member& member : members) tensors.push_back(tensorOf(member));
        return tensors;
    }

    std::optional<std::string> memberAt(const Members& members, int64_t position) {
        const std::optional<size_t> place = normaliseAxis(position, members.size());
        return place ? std::optional(tensorOf(members[*place])) : std::nullopt;
    }

    // PyTorch declares the position as a vector where it is a scalar, so its own shape tells nothing.
    std::string positionAs(const Integers& dims) { return builder_.reshape(name(entry_.input(1)), dims); }

    std::string sliceAt(const IndexedNode& split) {
        const std::string position = positionAs(dropsAxis(split) ? Integers() : Integers{1});
        return builder_.gather(name(split.input(0)), position, split.node->integer("axis", 0));
    }

    Draft& draft_;
    const Shapes& shapes_;
    const ModelIndex& index_;
    NodeRef ref_;
    const IndexedNode& entry_;
    Fragment fragment_;
    AxisBuilder builder_;
    bool readsHiddenName_ = false;
};

}  // namespace

size_t replaceSequenceReaders(Draft& draft, const Shapes& shapes) {
    size_t count = 0;
    for (NodeRef ref = 0; ref < std::ssize(shapes.index->nodes()); ++ref) {
        draft.progress().throwIfCancelled();
        const IndexedNode& entry = shapes.index->node(ref);
        const bool reads = entry.node->isOneOf({"SequenceAt", "SequenceLength", "ConcatFromSequence"}) &&
                           entry.input(0) != kNone && entry.output(0) != kNone &&
                           !entry.node->refersToCaller();
        if (reads && ReaderReplacement(draft, shapes, ref).apply()) ++count;
    }
    return count;
}

}  // namespace scalpel

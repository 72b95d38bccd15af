#include "core/target/named_nodes.h"

#include "core/rewrite/draft.h"

namespace scalpel {
namespace {

// A shorter name, such as "a" or "in", may as well be a word of the message.
constexpr size_t kShortestMention = 4;

bool mentions(std::string_view text, std::string_view name) {
    const auto isLetterAt = [&](size_t position) {
        return position < text.size() && std::isalnum(static_cast<uint8_t>(text[position])) != 0;
    };
    for (size_t start = text.find(name); start != std::string_view::npos;
         start = text.find(name, start + 1)) {
        if ((start == 0 || !isLetterAt(start - 1)) && !isLetterAt(start + name.size())) return true;
    }
    return false;
}

}  // namespace

NamedNodes::NamedNodes(SnapshotPtr snapshot, const Progress& progress) : snapshot_(std::move(snapshot)) {
    Draft draft(snapshot_, progress);
    for (NodeRef ref = 0; ref < std::ssize(index().nodes()); ++ref) {
        const Node& node = *index().node(ref).node;
        if (!node.name.empty() && nodes_.emplace(node.name, ref).second) continue;
        draft.node(ref).name = draft.freshName(formatted("{}_node{}", node.op, ref));
        nodes_.emplace(draft.node(ref).name, ref);
    }
    for (const Value& value : index().values()) {
        if (value.producer != kNone) nodes_.emplace(value.name, value.producer);
    }
    draft.commit();
    model_ = draft.snapshot()->model();
}

NodeRef NamedNodes::longestMention(std::string_view text) const {
    NodeRef best = kNone;
    size_t longest = kShortestMention - 1;
    for (const auto& [name, node] : nodes_) {
        if (name.size() <= longest || !mentions(text, name)) continue;
        best = node;
        longest = name.size();
    }
    return best;
}

std::vector<NodeRef> NamedNodes::locate(std::string_view name, std::string_view op,
                                        std::string_view message) const {
    if (const auto exact = nodes_.find(name); exact != nodes_.end()) return {exact->second};
    std::vector<NodeRef> found;
    if (name.empty() && !op.empty()) {
        for (NodeRef ref = 0; ref < std::ssize(index().nodes()); ++ref) {
            if (index().node(ref).node->op == op) found.push_back(ref);
        }
    } else if (const NodeRef mentioned = longestMention(name.empty() ? message : name); mentioned != kNone) {
        found.push_back(mentioned);
    }
    return found;
}

}  // namespace scalpel

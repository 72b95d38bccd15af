#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/model/index.h"

// Private to ModelIndex.

namespace scalpel {

// Gives each name a number, which it keeps in the indexes of later edits. So those need not read the names of
// a node that they share.
class ModelIndex::NameTable {
public:
    explicit NameTable(const ModelPtr& model) : first_(std::make_shared<FirstNames>(model)) {
        const Graph& graph = *model->graph;
        const size_t count = graph.nodes.size() + graph.initializers.size() + graph.inputs.size();
        first_->ids.reserve(count);
        inMainGraph_.reserve(count);
    }

    // With the same numbers, but no values yet.
    std::shared_ptr<NameTable> successor() const {
        auto table = std::make_shared<NameTable>(*this);
        table->isSuccessor_ = true;
        std::ranges::fill(table->inMainGraph_, kNone);
        table->elsewhere_.clear();
        return table;
    }

    size_t countAddedNames() const { return added_.size(); }
    bool agreesOn(NameId id, const NameTable& other) const {
        return first_ == other.first_ && std::cmp_less(id, first_->ids.size());
    }

    NameId find(std::string_view name) const {
        if (const auto found = first_->ids.find(name); found != first_->ids.end()) return found->second;
        const auto found = added_.find(name);
        return found == added_.end() ? kNone : found->second;
    }

    NameId add(std::string_view name) {
        const auto next = static_cast<NameId>(inMainGraph_.size());
        NameId id = isSuccessor_ ? find(name) : first_->ids.try_emplace(name, next).first->second;
        if (id == kNone) id = added_[name] = next;
        if (id == next) inMainGraph_.push_back(kNone);
        return id;
    }

    // One text for all nodes of an operator, which therefore stays in the processor's cache.
    std::string_view shareOp(std::string_view op) {
        if (!isSuccessor_) return *first_->ops.insert(op).first;
        const auto found = first_->ops.find(op);
        return found == first_->ops.end() ? op : *found;
    }

    ValueRef valueIn(ScopeRef scope, NameId id) const {
        if (scope == kMainScope) return id == kNone ? kNone : inMainGraph_[id];
        const auto found = elsewhere_.find({scope, id});
        return found == elsewhere_.end() ? kNone : found->second;
    }

    void bind(ScopeRef scope, NameId id, ValueRef value) {
        (scope == kMainScope ? inMainGraph_[id] : elsewhere_[{scope, id}]) = value;
    }

private:
    struct FirstNames {
        ModelPtr owner;  // The names are views into it.
        absl::flat_hash_map<std::string_view, NameId> ids;
        absl::flat_hash_set<std::string_view> ops;
    };

    std::shared_ptr<FirstNames> first_;  // Only the first table writes to it.
    bool isSuccessor_ = false;
    absl::flat_hash_map<std::string, NameId> added_;
    std::vector<ValueRef> inMainGraph_;  // By NameId.
    absl::flat_hash_map<std::pair<ScopeRef, NameId>, ValueRef> elsewhere_;
};

}  // namespace scalpel

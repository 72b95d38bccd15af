#include "core/display/search.h"

#include <algorithm>

#include "core/analysis/labels.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

std::string normalised(std::string_view text) {
    constexpr std::string_view kTimes = "×";
    std::string result = lowercase(text);
    for (size_t at = result.find(kTimes); at != std::string::npos; at = result.find(kTimes, at))
        result.replace(at, kTimes.size(), "x");
    return result;
}

}  // namespace

SearchIndex::SearchIndex(const Shapes& shapes) {
    const ModelIndex& index = *shapes.index;
    const auto addValue = [&](ValueRef value, std::string_view op) {
        const Type type = shapes.type(value);
        entries_.push_back({{.value = value},
                            normalised(formatted("\n{}\n{}\n{}\n{} ", index.value(value).name, toString(type),
                                                 edgeLabel(type), op))});
    };
    for (ValueRef value = 0; value < std::ssize(index.values()); ++value) {
        if (index.value(value).producer == kNone) addValue(value, "");
    }
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        entries_.push_back(
            {{.node = ref}, normalised(formatted("\n{}\n{}\n", entry.node->name, entry.node->op))});
        for (const ValueRef output : entry.outputs) {
            if (output != kNone) addValue(output, entry.node->op);
        }
    }
}

std::vector<Match> SearchIndex::find(std::string_view query) const {
    const std::string wanted = normalised(trim(query));
    if (wanted.empty()) return {};
    const std::vector<std::string> words = split(wanted, ' ');
    const std::string endOfField = wanted + "\n";
    const std::string wholeField = "\n" + endOfField;
    std::vector<Match> exact;
    std::vector<Match> ending;
    std::vector<Match> partial;
    for (const Entry& entry : entries_) {
        if (std::ranges::all_of(words, [&](const std::string& word) { return entry.text.contains(word); })) {
            std::vector<Match>& inexact = entry.text.contains(endOfField) ? ending : partial;
            (entry.text.contains(wholeField) ? exact : inexact).push_back(entry.match);
        }
    }
    exact.append_range(ending);
    exact.append_range(partial);
    return exact;
}

}  // namespace scalpel

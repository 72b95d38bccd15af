#include "core/layout/dot.h"

#include <cmath>
#include <cstring>
#include <map>

#include <graphviz/gvc.h>

#include "core/layout/layout.h"

// Linked in directly, so that no plug-in has to be found at run time.
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;  // NOLINT(readability-identifier-naming)

namespace scalpel::layout {
namespace {

constexpr double kPointsPerInch = 72;
constexpr int kNodeSeparation = 2;  // The least that dot allows. It is part of each node's width.

template <class Item>
void appendItems(std::string& bytes, std::span<const Item> items) {
    const size_t start = bytes.size();
    bytes.resize(start + items.size_bytes());
    if (!items.empty()) std::memcpy(&bytes[start], items.data(), items.size_bytes());
}

template <class Item>
std::vector<Item> takeItems(std::string_view& bytes, size_t most) {
    std::vector<Item> items(std::min(most, bytes.size() / sizeof(Item)));
    bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(Item));
    bytes.remove_prefix(items.size() * sizeof(Item));
    return items;
}

GVC_t* context() {
    static const std::array<lt_symlist_t, 2> kPlugins = {
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}}};
    static GVC_t* const kContext = gvContextPlugins(kPlugins.data(), 0);
    return kContext;
}

std::string inches(double points) {
    return formatted("{:.4f}", points / kPointsPerInch);
}

std::string runDot(const std::string& encoded) {
    std::string_view bytes = encoded;
    const auto nodes = takeItems<DotRequest::Node>(bytes, takeItems<uint32_t>(bytes, 1).at(0));
    const auto edges = takeItems<DotRequest::Edge>(bytes, SIZE_MAX);

    GVC_t* graphviz = context();
    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agopen(nullptr, Agdirected, nullptr), agclose);
    const auto declare = [&](int kind, std::string name, const std::string& value) {
        return agattr_text(graph.get(), kind, name.data(), value.c_str());
    };
    declare(AGRAPH, "splines", "none");  // We draw the lines ourselves.
    declare(AGRAPH, "nodesep", inches(kNodeSeparation));
    declare(AGRAPH, "nslimit", "8");
    declare(AGNODE, "shape", "box");
    declare(AGNODE, "label", "");
    declare(AGNODE, "fixedsize", "true");
    Agsym_t* rank = declare(AGRAPH, "rank", "");
    Agsym_t* width = declare(AGNODE, "width", "1");
    Agsym_t* weight = declare(AGEDGE, "weight", "1");

    std::map<int32_t, Agraph_t*> rows;
    std::vector<Agnode_t*> made;
    for (const DotRequest::Node& node : nodes) {
        Agraph_t*& row = rows[node.row];
        if (!row) agxset(row = agsubg(graph.get(), nullptr, 1), rank, "same");
        made.push_back(agnode(row, nullptr, 1));
        agxset(made.back(), width, inches(node.width - kNodeSeparation).c_str());
    }
    for (const DotRequest::Edge& edge : edges) {
        agxset(agedge(graph.get(), made.at(edge.from), made.at(edge.to), nullptr, 1), weight,
               std::to_string(edge.weight).c_str());
    }
    if (gvLayout(graphviz, graph.get(), "dot") != 0) fail("Graphviz could not lay out a part of the graph.");
    std::vector<int32_t> middles;
    middles.reserve(made.size());
    for (Agnode_t* node : made) middles.push_back(static_cast<int32_t>(std::lround(ND_coord(node).x)));
    gvFreeLayout(graphviz, graph.get());

    std::string reply;
    appendItems<int32_t>(reply, middles);
    return reply;
}

}  // namespace

const Service kLayoutService{"layout", runDot, std::chrono::seconds(60)};

std::string encodeRequest(const DotRequest& request) {
    std::string bytes;
    appendItems<uint32_t>(bytes, std::array{static_cast<uint32_t>(request.nodes.size())});
    appendItems<DotRequest::Node>(bytes, request.nodes);
    appendItems<DotRequest::Edge>(bytes, request.edges);
    return bytes;
}

std::vector<int32_t> decodeReply(const std::string& reply) {
    std::string_view bytes = reply;
    return takeItems<int32_t>(bytes, SIZE_MAX);
}

}  // namespace scalpel::layout

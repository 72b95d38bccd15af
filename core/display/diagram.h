#pragma once

#include <set>

#include "core/analysis/snapshot.h"
#include "core/display/family.h"
#include "core/display/layers/layers.h"
#include "core/layout/layout.h"

// What is shown of one graph, with sizes but without positions. All text is printable.

namespace scalpel {

using SeenShapes = std::unordered_map<ValueRef, Integers>;

struct DisplayOptions {
    bool attributes = false;
    bool weights = true;
    bool names = false;
    bool quantisers = false;  // As nodes, and not as marks on the edges.
    // The outputs that the model was opened with. Any other stands out as newly marked.
    std::shared_ptr<const std::set<std::string, std::less<>>> originalOutputs;
    bool expandsAll = false;
    std::map<std::string, bool> layerStates;  // By key: whether the user has opened it, or closed it.
    std::vector<std::string> focus;  // If there are any, only what feeds or follows these tensors is shown.

    std::shared_ptr<const SeenShapes> seenShapes;  // From a run. They fill in what inference could not tell.

    bool isOpen(const Layer& layer) const {
        const auto chosen = layerStates.find(layer.key);
        return chosen == layerStates.end() ? expandsAll || layer.opensByDefault : chosen->second;
    }
};

enum class TextRole : uint8_t { Title, Row, Label };
using MeasureText = std::function<double(std::string_view text, TextRole role)>;

namespace metrics {
inline constexpr double kHeader = 24;
inline constexpr double kRow = 16;
inline constexpr double kRowInset = 3;  // Above the first row and below the last.
inline constexpr double kPadding = 10;
inline constexpr double kRowGap = 6;     // Between a row's label and its text.
inline constexpr double kLabelDrop = 7;  // From a box to the labels of its outputs.
inline constexpr double kLabel = 14;
inline constexpr double kIcon = 16;
}  // namespace metrics

struct Row {
    enum class Kind : uint8_t {
        Constant,
        Attribute,
        Subgraph,
        Caption,
        Oddity,
        Float32,
        Unbounded,
        Bound,
        Problem
    };

    Kind kind = Kind::Constant;
    std::string label;
    std::string text;
    ValueRef value = kNone;
    ScopeRef scope = kNone;  // That a double click enters.
};

struct Item {
    enum class Kind : uint8_t { Operator, Input, Output, NewOutput, Captured, Weight, Undefined, Layer };

    Kind kind = Kind::Operator;
    NodeRef node = kNone;
    ValueRef value = kNone;  // Of a pill.
    int layer = -1;          // A closed one.
    Family family = Family::Other;
    std::string title;
    std::vector<Row> rows;
    double width = 0;
    double height = 0;
    std::vector<ValueRef> gathered;  // All that a pill stands for, if they are several.

    bool isOutput() const { return kind == Kind::Output || kind == Kind::NewOutput; }
};

// A tensor that is drawn as an edge. Wire i is net i of the layout.
struct Wire {
    ValueRef value = kNone;
    std::string label;
    double labelWidth = 0;
    std::string tagText;
    std::string element;  // After the label, unless it is float32.
};

struct Diagram {
    ScopeRef scope = kMainScope;
    std::vector<Item> items;  // Item i is box i of the layout, which also holds the labels below it.
    std::vector<Wire> wires;
    layout::Problem problem;
    std::vector<int> itemOfNode;   // By NodeRef, or -1. The nodes of a closed layer share its item.
    std::vector<int> wireOfValue;  // By ValueRef, or -1.
    std::set<int> quantisedLinks;  // Of the layout: those that pass through a Q/DQ pair.
    std::shared_ptr<const Layers> layers;
    std::vector<bool> isLayerOpen;
    std::vector<int> framedLayers;  // Those that the user has opened.
    bool isFocused = false;
    DisplayOptions options;
    // By item: whether it rests only on its node and on the facts of that node's tensors.
    std::vector<bool> isSelfContained;
};

// Of another state of the model. The items of the nodes that have not changed are taken from it.
struct EarlierDiagram {
    const Snapshot* snapshot = nullptr;
    const Diagram* diagram = nullptr;
};

Diagram buildDiagram(const Snapshot& snapshot, ScopeRef scope, std::shared_ptr<const Layers> layers,
                     const DisplayOptions& options, const MeasureText& measure, const Progress& progress,
                     EarlierDiagram earlier = {});

}  // namespace scalpel

#include "core/edit/cures/loop_condition.h"

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/model/tensor_values.h"
#include "core/rewrite/builder.h"

namespace scalpel {
namespace {

ValueRef beforeCopies(const ModelIndex& index, ValueRef value) {
    for (size_t steps = 0; steps < index.nodes().size() && value != kNone; ++steps) {
        const NodeRef producer = index.value(value).producer;
        if (producer == kNone || !index.node(producer).node->isOneOf({"Identity", "Cast"})) break;
        if (index.node(producer).node->integer("to", 9) != static_cast<int64_t>(ElementType::Bool)) break;
        value = index.node(producer).input(0);
    }
    return value;
}

bool isTrue(const ModelIndex& index, ValueRef value) {
    const TensorPtr constant = index.constant(beforeCopies(index, value));
    const auto numbers = constant ? readNumbers(*constant, 1) : std::nullopt;
    return numbers && !numbers->empty() && numbers->front() != 0;
}

bool bodyNeverStops(const ModelIndex& index, NodeRef loop) {
    const ScopeRef ref = index.body(loop, "body");
    if (ref == kNone) return false;
    const Scope& body = index.scope(ref);
    if (body.inputs.size() < 2 || body.outputs.empty()) return false;
    return beforeCopies(index, body.outputs[0]) == body.inputs[1] || isTrue(index, body.outputs[0]);
}

void giveLoopsConditions(Draft& draft) {
    const ModelIndex& index = draft.index();
    size_t count = 0;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        if (!entry.node->is("Loop") || entry.input(1) != kNone) continue;
        const TensorPtr always = makeTensor(ElementType::Bool, {}, std::array<Number, 1>{1});
        const std::string condition = Builder::forOperandsOf(draft, ref, "condition").constant(always);
        StringList& inputs = draft.node(ref).inputs;
        inputs.resize(std::max<size_t>(inputs.size(), 2));
        inputs[1] = condition;
        ++count;
        if (bodyNeverStops(index, ref)) continue;
        draft.report.warnings.push_back(
            formatted("The body of {} can end it early. ONNX Runtime heeded that before too, but ONNX's text "
                      "ignores it in a Loop without a condition.",
                      describe(*entry.node)));
    }
    draft.report.notes.push_back(count == 0 ? "No Loop lacks its condition."
                                            : formatted("Gave {} a true condition.", counted(count, "Loop")));
}

}  // namespace

bool runsAllRounds(const ModelIndex& index, NodeRef loop) {
    const IndexedNode& entry = index.node(loop);
    const bool starts = entry.input(1) == kNone || isTrue(index, entry.input(1));
    return entry.input(0) != kNone && starts && bodyNeverStops(index, loop);
}

EditKind loopConditionsEdit() {
    return Declaration<>({.id = "loop_conditions",
                          .title = "Give Loops a condition",
                          .help = "Give each Loop that has only a trip count a condition that is true",
                          .reach = Reach::Pass})
        .menu({.section = Section::Cures})
        .appliedBy(giveLoopsConditions);
}

}  // namespace scalpel

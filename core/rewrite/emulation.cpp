#include "core/rewrite/emulation.h"

#include <algorithm>

#include "core/rewrite/builder.h"

namespace scalpel {
namespace {

bool isBFloat16(const Shapes& shapes, ValueRef value) {
    return value != kNone && shapes.fact(value).element == ElementType::BFloat16;
}

bool needsKernel(const Shapes& shapes, const IndexedNode& entry) {
    const auto isWrapped = [&](ValueRef value) {
        return value != kNone && !shapes.fact(value).wrappers.empty();
    };
    const Node& node = *entry.node;
    return (node.isStandard() || node.domain == kMicrosoftDomain) && entry.bodies.empty() &&
           entry.callee == kNone && !node.isOneOf({"BitCast", "Cast", "Identity", "Shape", "Size"}) &&
           std::ranges::any_of(entry.inputs, [&](ValueRef input) { return isBFloat16(shapes, input); }) &&
           std::ranges::none_of(entry.inputs, isWrapped) && std::ranges::none_of(entry.outputs, isWrapped);
}

void computeInFloat32(Draft& draft, NodeRef ref) {
    const IndexedNode& entry = draft.index().node(ref);
    Builder builder = Builder::forOperandsOf(draft, ref, "fp32");
    Node wide = draft.node(ref);
    const StringList results = wide.outputs;
    for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
        if (isBFloat16(draft.shapes(), entry.inputs[slot]))
            wide.inputs[slot] = builder.cast(wide.inputs[slot], ElementType::Float);
    }
    for (size_t slot = 0; slot < entry.outputs.size(); ++slot) {
        if (isBFloat16(draft.shapes(), entry.outputs[slot])) wide.outputs[slot] = builder.freshName({});
    }
    builder.add(wide);
    for (size_t slot = 0; slot < results.size(); ++slot) {
        if (wide.outputs[slot] != results[slot])
            builder.cast(wide.outputs[slot], ElementType::BFloat16, results[slot]);
    }
    draft.remove(ref);
}

}  // namespace

bool computesInBFloat16(const Shapes& shapes) {
    return std::ranges::any_of(shapes.index->nodes(),
                               [&](const IndexedNode& entry) { return needsKernel(shapes, entry); });
}

void emulateBFloat16(Draft& draft) {
    for (NodeRef ref = 0; ref < std::ssize(draft.index().nodes()); ++ref) {
        if (needsKernel(draft.shapes(), draft.index().node(ref))) computeInFloat32(draft, ref);
    }
}

}  // namespace scalpel

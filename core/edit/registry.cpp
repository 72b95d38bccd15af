#include "core/edit/edit.h"

// An edit is one file that defines its function, and one row here.

namespace scalpel {

using ApplyEdit = void(Draft&, const Arguments&);
ApplyEdit freezeInitializers, setOutputs, foldConstants, removeBounds, boundSizes, cleanUp, sortNodes,
    storeShapes;

std::span<const EditKind> editKinds() {
    using enum Parameter::Kind;
    static const std::vector<EditKind> kKinds = {
        {.id = "freeze_initializers",
         .title = "Freeze initializers",
         .help = "Make the initializers that a caller may override constant",
         .flag = "--freeze-initializers",
         .apply = freezeInitializers},
        {.id = "outputs",
         .title = "Set outputs",
         .help = "Choose the tensors that the model returns",
         .parameters = {{"replace", List, "--outputs", "NAME",
                         "Replace the outputs, in this order. 'mark all' adds every node's"},
                        {"add", List, "--add-outputs", "NAME", "Add outputs"},
                        {"exclude", List, "--exclude-outputs", "NAME", "Leave these out of the outputs"},
                        {"types", List, "--output-type", "NAME:DTYPE:[DIMS]",
                         "Declare the type of an output, such as y:float32:[batch,10]"}},
         .apply = setOutputs},
        {.id = "fold",
         .title = "Fold constants",
         .help = "Compute what does not depend on the inputs' values, and remove what is then unused",
         .flag = "--fold-constants",
         .parameters = {{"passes", Word, "--num-passes", "N", "Stop after this many passes", false},
                        {"keep_shapes", Switch, "--no-fold-shapes", "",
                         "Do not fold Shape, even of fixed dimensions", false},
                        {"size_threshold", Word, "--fold-size-threshold", "BYTES",
                         "Fold results up to this size, and none larger", false},
                        {"only", List, "--fold-only", "NAME", "Fold only the nodes that make these tensors",
                         false},
                        {"strict", Switch, "--strict", "", "Fail if a node cannot be computed", false}},
         .apply = foldConstants},
        {.id = "unbound",
         .title = "Remove bounds",
         .help = "Take out bounds that Scalpel inserted",
         .parameters = {{"tensors", List, "--remove-bounds", "NAME",
                         "Take the bounds on these tensors out again"}},
         .apply = removeBounds},
        {.id = "bound",
         .title = "Bound sizes",
         .help = "Put a Min before each size that depends on run-time data",
         .parameters = {{"bounds", List, "--set-unbounded-dds-upper-bound", "[TENSOR:]N",
                         "Bound every unbounded size by N, or the named tensor"},
                        {"all_readers", Switch, "--bound-all-readers", "",
                         "Give the clamped value to all readers, not only to those that it sizes", false}},
         .apply = boundSizes},
        {.id = "cleanup",
         .title = "Remove unused",
         .help = "Remove the nodes, initializers and functions that no output needs",
         .flag = "--cleanup",
         .apply = cleanUp},
        {.id = "toposort",
         .title = "Sort nodes",
         .help = "Store every node after the nodes that it reads from",
         .flag = "--toposort",
         .apply = sortNodes},
        {.id = "store_shapes",
         .title = "Store shapes",
         .help = "Write the inferred types and shapes into the model",
         .flag = "--shape-inference",
         .apply = storeShapes},
    };
    return kKinds;
}

}  // namespace scalpel

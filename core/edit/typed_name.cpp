#include "core/edit/typed_name.h"

#include "core/base/text.h"
#include "core/model/address.h"

namespace scalpel {

namespace {

// Takes the type and the shape off the end of the word.
TypedName takeType(const ModelIndex& index, std::string_view& word) {
    TypedName result;
    for (int part = 0; part < 2 && findValues(index, word).empty(); ++part) {
        const size_t colon = word.ends_with(']') ? word.rfind(":[") : word.rfind(':');
        if (colon == std::string_view::npos) break;
        if (word.substr(0, colon + 1) == kOperatorSelector && findValues(index, "op").empty()) break;
        const std::string_view last = word.substr(colon + 1);
        if (parseInteger(last) || last.empty() || (colon > 0 && word[colon - 1] == ':'))
            break;  // "input:0", "onnx::Add_3"
        if (last.starts_with('[')) {
            result.shape = parseShape(last);
        } else if (last != "auto") {
            result.element = parseElementType(last);
        }
        word = word.substr(0, colon);
    }
    return result;
}

}  // namespace

TypedName parseTypedName(const ModelIndex& index, std::string_view word) {
    TypedName result = takeType(index, word);
    result.tensor = requireValue(index, word);
    return result;
}

std::vector<TypedName> selectTypedNames(const ModelIndex& index, std::string_view word,
                                        const IsEligible& isEligible, std::string_view kind) {
    const TypedName type = takeType(index, word);
    std::vector<TypedName> names;
    for (const ValueRef tensor : selectValues(index, word, isEligible, kind))
        names.push_back({tensor, type.element, type.shape});
    return names;
}

}  // namespace scalpel

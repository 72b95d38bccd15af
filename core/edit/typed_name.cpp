#include "core/edit/typed_name.h"

#include "core/base/text.h"
#include "core/model/address.h"

namespace scalpel {

TypedName parseTypedName(const ModelIndex& index, std::string_view word) {
    TypedName result;
    for (int part = 0; part < 2 && findValues(index, word).empty(); ++part) {
        const size_t colon = word.ends_with(']') ? word.rfind(":[") : word.rfind(':');
        if (colon == std::string_view::npos) break;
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
    result.tensor = requireValue(index, word);
    return result;
}

}  // namespace scalpel

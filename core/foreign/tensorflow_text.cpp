#include "core/foreign/tensorflow_text.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "core/base/error.h"
#include "core/base/text.h"

// Protobuf's own parser reads the text, against a schema that has only the fields of interest.

namespace scalpel {
namespace {

namespace pb = google::protobuf;

constexpr int kDeepest = 100;

struct KnownField {
    const char* owner;
    const char* name;
    int number;
    const char* message = nullptr;  // Or else bytes.
};

constexpr auto kFields = std::to_array<KnownField>({{"SavedModel", "meta_graphs", 2, "MetaGraph"},
                                                    {"MetaGraph", "graph_def", 2, "Graph"},
                                                    {"Graph", "node", 1, "Node"},
                                                    {"Graph", "library", 2, "Library"},
                                                    {"Library", "function", 1, "Function"},
                                                    {"Function", "signature", 1, "Signature"},
                                                    {"Function", "node_def", 3, "Node"},
                                                    {"Signature", "name", 1},
                                                    {"Node", "name", 1},
                                                    {"Node", "op", 2},
                                                    {"Node", "input", 3}});

pb::FileDescriptorProto schema() {
    using Field = pb::FieldDescriptorProto;
    pb::FileDescriptorProto file;
    file.set_name("tensorflow");
    pb::DescriptorProto* owner = nullptr;
    for (const KnownField& known : kFields) {
        if (!owner || owner->name() != known.owner) (owner = file.add_message_type())->set_name(known.owner);
        Field& field = *owner->add_field();
        field.set_name(known.name);
        field.set_number(known.number);
        field.set_label(Field::LABEL_REPEATED);
        field.set_type(known.message ? Field::TYPE_MESSAGE : Field::TYPE_BYTES);
        if (known.message) field.set_type_name(known.message);
    }
    return file;
}

struct FirstError : pb::io::ErrorCollector {
    void RecordError(int line, int /*column*/, absl::string_view message) override {
        if (text.empty()) text = formatted("line {}: {}", line + 1, elide(printable(message), 200));
        if (text.ends_with('.')) text.pop_back();
    }

    std::string text;
};

}  // namespace

std::string tfTextToBinary(const Blob& text, ForeignFormat format) {
    if (text.size() > INT32_MAX) fail("it is a text of over 2 GB, which protobuf cannot read");
    pb::DescriptorPool pool;
    pool.BuildFile(schema());
    pb::DynamicMessageFactory factory;
    const pb::Descriptor* root =
        pool.FindMessageTypeByName(format == ForeignFormat::GraphDef ? "Graph" : "SavedModel");
    const std::unique_ptr<pb::Message> message(factory.GetPrototype(root)->New());
    FirstError error;
    pb::TextFormat::Parser parser;
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(kDeepest);
    parser.RecordErrorsTo(&error);
    const std::string bytes = text.bytes();
    if (!parser.ParseFromString(std::string_view(bytes).substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0),
                                message.get()))
        throw Failure(error.text);
    return message->SerializeAsString();
}

}  // namespace scalpel

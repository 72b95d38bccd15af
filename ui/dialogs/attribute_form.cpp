#include "ui/dialogs/attribute_form.h"

#include <algorithm>

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QRegularExpressionValidator>

#include "core/analysis/labels.h"
#include "core/edit/surgery/literals.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

using Kind = Attribute::Kind;

struct Syntax {
    const char* pattern;
    const char* hint;
};

Syntax syntaxOf(Kind kind) {
    switch (kind) {
        case Kind::Int: return {R"(-?\d*)", QT_TR_NOOP("a whole number")};
        case Kind::Float: return {R"([-+\d.eEinfa]*)", QT_TR_NOOP("a number")};
        case Kind::Ints: return {R"(\[?[-\d, ]*\]?)", QT_TR_NOOP("whole numbers, such as 1, 2")};
        case Kind::Floats: return {R"(\[?[-+\d.eEinfa, ]*\]?)", QT_TR_NOOP("numbers, such as 0.5, 2")};
        case Kind::Strings: return {".*", QT_TR_NOOP("words, with commas between")};
        case Kind::Tensor: return {".*", QT_TR_NOOP("a tensor, such as float32[1] {0.5}")};
        default: return {".*", QT_TR_NOOP("text")};
    }
}

}  // namespace

AttributeForm::AttributeForm(const Node& node, const OperatorInfo& info, QFormLayout& form) : QObject(&form) {
    for (const AttributeInfo& formal : info.attributes) addField(form, formal, node.attribute(formal.name));
    for (const Attribute& given : node.attributes) {
        if (!std::ranges::contains(info.attributes, given.name, &AttributeInfo::name))
            addField(form, {given.name, given.kind}, &given);
    }
    if (info.since > 0) return;
    more_ = new QPlainTextEdit;
    more_->setAccessibleName(tr("New attributes"));
    more_->setPlaceholderText(tr("One on each line, such as alpha=0.5"));
    more_->setTabChangesFocus(true);
    more_->setFixedHeight(70);
    form.addRow(tr("New attributes"), more_);
}

void AttributeForm::addField(QFormLayout& form, const AttributeInfo& formal, const Attribute* given) {
    QLabel* label = plainLabel(displayName(formal.name));
    const std::optional<std::string> literal = given ? attributeLiteral(*given) : "";
    if (!literal || formal.kind == Kind::Graph || formal.kind > Kind::Strings) {
        if (given)
            form.addRow(label,
                        wrappingLabel(given->graph ? tr("a subgraph") : toQt(summarise(*given, 8)), "faint"));
        return;
    }
    const QString initial = toQt(*literal);
    const QString preset = formal.preset ? toQt(attributeLiteral(*formal.preset).value_or("")) : "";
    QWidget* editor = nullptr;
    if (formal.kind == Kind::Int && namesElementType(formal.name)) {
        auto* choice = new QComboBox;
        choice->addItem(formal.isRequired ? tr("Choose…") : tr("Default"), QString());
        for (size_t type = 1; type < allElementTraits().size(); ++type)
            choice->addItem(toQt(allElementTraits()[type].name), QString::number(type));
        choice->setCurrentIndex(std::max(choice->findData(initial), 0));
        fields_.push_back({formal.name, choice->currentData().toString(),
                           [choice] { return choice->currentData().toString(); }});
        editor = choice;
    } else {
        auto* line = new QLineEdit(initial);
        const Syntax syntax = syntaxOf(formal.kind);
        line->setValidator(new QRegularExpressionValidator(QRegularExpression(syntax.pattern), line));
        const QString optional =
            preset.isEmpty() ? tr("Optional: %1").arg(tr(syntax.hint)) : tr("Default: %1").arg(preset);
        line->setPlaceholderText(formal.isRequired ? tr("Required: %1").arg(tr(syntax.hint)) : optional);
        fields_.push_back({formal.name, initial, [line] { return line->text(); }});
        editor = line;
    }
    editor->setAccessibleName(label->text());
    if (!formal.doc.empty()) editor->setToolTip(plainToolTip(toQt(formal.doc).simplified()));
    form.addRow(label, editor);
}

StringList AttributeForm::assignments() const {
    StringList words = more_ ? nonEmptyLines(more_->toPlainText()) : StringList();
    for (const Field& field : fields_) {
        if (field.read() != field.initial && !field.read().isEmpty())
            words.push_back(field.name + "=" + field.read().toStdString());
    }
    return words;
}

StringList AttributeForm::removals() const {
    StringList words;
    for (const Field& field : fields_) {
        if (!field.initial.isEmpty() && field.read().isEmpty()) words.push_back(field.name);
    }
    return words;
}

}  // namespace scalpel

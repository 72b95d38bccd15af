#include "ui/dialogs/type_dialog.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "core/base/error.h"
#include "core/base/text.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {

std::optional<std::string> askForType(const std::string& name, const Type& known, QWidget* parent) {
    const QString introduction =
        known.isKnown() ? QObject::tr("Declare the type and shape of %1.")
                        : QObject::tr("Nothing in the model tells the type of %1, and an output needs one.");
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(dialog, QObject::tr("Output type"), introduction.arg(toQt(quote(name))),
                                     QObject::tr("Declare"));

    auto* element = new QComboBox;
    element->setPlaceholderText(QObject::tr("Choose…"));
    for (const ElementTraits& type : allElementTraits().subspan(1)) element->addItem(toQt(type.name));
    element->setCurrentIndex(element->findText(toQt(toString(known.element))));
    form->addRow(QObject::tr("&Element type"), element);

    const QString typeText = toQt(toString(Type{.shape = known.shape}));
    auto* shape = new QLineEdit(known.shape ? typeText.mid(typeText.indexOf('[')) : QString());
    shape->setPlaceholderText("[batch, 3, ?, ?]");
    form->addRow(QObject::tr("&Shape"), shape);
    form->addRow(
        "",
        wrappingLabel(
            QObject::tr(
                "Write ? for an unknown dimension and [] for a scalar. With no shape, ONNX Runtime runs the "
                "model but ONNX's checker refuses it."),
            "faint"));

    std::string word;
    const auto validate = [&] {
        if (element->currentIndex() < 0) fail("Choose an element type.");
        word = name + ":" + element->currentText().toStdString();
        const std::string dims = shape->text().trimmed().toStdString();
        parseShape(dims);
        if (!dims.empty()) word += dims.starts_with('[') ? ":" + dims : ":[" + dims + "]";
    };
    return runUntilValid(dialog, *form, validate) ? std::optional(word) : std::nullopt;
}

}  // namespace scalpel

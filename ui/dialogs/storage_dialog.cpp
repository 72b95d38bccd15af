#include "ui/dialogs/storage_dialog.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QRadioButton>

#include "core/base/text.h"
#include "core/model/tensor_walk.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {

std::optional<SaveOptions> askForStorage(const Model& model, QWidget* parent) {
    QDialog dialog(parent);
    QFormLayout* form =
        layOutDialog(dialog, QObject::tr("Save with options"),
                     QObject::tr("Where should the %1 of weights go? An ONNX file holds 2 GB at most.")
                         .arg(toQt(formatBytes(weightBytes(model)))),
                     QObject::tr("Choose a file…"));
    auto* keep = new QRadioButton(QObject::tr("&As they were stored"));
    auto* inside = new QRadioButton(QObject::tr("&Inside the model file"));
    auto* outside = new QRadioButton(QObject::tr("In &external data, beside the model"));
    keep->setChecked(true);
    for (QRadioButton* choice : {keep, inside, outside}) form->addRow(choice);

    auto* name = new QLineEdit;
    name->setPlaceholderText(QObject::tr("the model's name and .data"));
    auto* threshold = new QLineEdit("1K");
    auto* separate = new QCheckBox(QObject::tr("One file for each &tensor"));
    auto* details = new QWidget;
    auto* detailForm = new QFormLayout(details);
    detailForm->setContentsMargins(24, 0, 0, 0);
    detailForm->addRow(QObject::tr("&Data file"), name);
    detailForm->addRow(QObject::tr("Tensors of at &least"), threshold);
    detailForm->addRow("", separate);
    details->setEnabled(false);
    QObject::connect(outside, &QRadioButton::toggled, details, &QWidget::setEnabled);
    form->addRow(details);

    SaveOptions options;
    const auto validate = [&] {
        if (inside->isChecked()) options.storage = Storage::Inline;
        if (!outside->isChecked()) return;
        options = {Storage::External, name->text().trimmed().toStdString(),
                   parseByteCount(threshold->text().toStdString()), !separate->isChecked()};
    };
    return runUntilValid(dialog, *form, validate) ? std::optional(options) : std::nullopt;
}

}  // namespace scalpel

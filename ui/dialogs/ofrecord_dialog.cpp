#include "ui/dialogs/ofrecord_dialog.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSpinBox>

#include "core/base/text.h"
#include "ui/kit/fields.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

QString tr(const char* text) {
    return QDialog::tr(text);
}

std::vector<std::string> likelyFeatures(const ModelIndex& index) {
    std::vector<std::string> lines;
    for (const ValueRef ref : index.requiredInputs()) {
        const ValueInfo& input = *index.value(ref).input;
        Type record = input.type;
        if (record.shape && !record.shape->empty()) record.shape->erase(record.shape->begin());
        const std::string element = toString(record.element);
        const std::string shape =
            record.isTensor() && record.shape ? toString(record).substr(element.size()) : "[]";
        lines.push_back(formatted("{0}={0}:{1}:{2}", printable(input.name), shape, element));
    }
    return lines;
}

}  // namespace

void chooseOfRecords(const ModelIndex& index, std::optional<OfRecordInputs>& inputs, QWidget* parent) {
    const OfRecordInputs given = inputs.value_or(OfRecordInputs{.features = likelyFeatures(index)});
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(
        dialog, tr("OneFlow data set"),
        tr("Each line under Features is INPUT=FEATURE:[SHAPE]:TYPE, with the shape of one record."),
        tr("Use it"));
    dialog.setMinimumWidth(640);
    QLineEdit* folder =
        lineOf(tr("Folder"), fromPath(given.dataSet.folder), tr("Leave it empty for no data set"));
    QSpinBox* parts = countOf(tr("Count"), given.dataSet.parts, 1);
    QLineEdit* prefix = lineOf(tr("Prefix"), toQt(given.dataSet.prefix), tr("Prefix"));
    QSpinBox* digits = countOf(tr("Digits"), given.dataSet.suffixLength);
    digits->setSpecialValueText(tr("No padding"));
    QSpinBox* batchSize = countOf(tr("Size"), given.batchSize.value_or(0));
    batchSize->setSpecialValueText(tr("Size as in the model"));
    QSpinBox* batches = countOf(tr("Batches"), given.batches, 1);
    QSpinBox* buffer = countOf(tr("Shuffle buffer"), given.dataSet.shuffleBuffer);
    buffer->setSpecialValueText(tr("No shuffling"));
    auto* features = new QPlainTextEdit(toQt(join(given.features, "\n")));
    features->setAccessibleName(tr("Features"));
    features->setTabChangesFocus(true);
    features->setFixedHeight(90);
    form->addRow(tr("&Folder"), withBrowser(folder, Browse::Folder));
    form->addRow(tr("&Parts"), sideBySide({parts, prefix, digits}));
    form->addRow(tr("&Batch"), sideBySide({batchSize, batches, buffer}));
    form->addRow(tr("F&eatures"), features);
    if (!runUntilValid(dialog, *form, [] {})) return;
    inputs.reset();
    if (folder->text().trimmed().isEmpty()) return;
    inputs = {{toPath(folder->text().trimmed()), parts->value(), prefix->text().toStdString(),
               digits->value(), buffer->value()},
              nonEmptyLines(features->toPlainText()),
              batchSize->value() > 0 ? std::optional<int64_t>(batchSize->value()) : std::nullopt,
              batches->value()};
}

}  // namespace scalpel

#include "ui/dialogs/quantise_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPointer>

#include "core/base/text.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/run_dialogs.h"
#include "ui/kit/fields.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

QString tr(const char* text) {
    return ModelRunner::tr(text);
}

// Each item is a caption, and the word that the edit takes for it.
QComboBox* addChoice(QFormLayout& form, const QString& label,
                     const QList<std::pair<QString, QString>>& items) {
    QComboBox* choice = choiceOf(label, {}, {});
    for (const auto& [caption, word] : items) choice->addItem(caption, word);
    form.addRow(label, choice);
    return choice;
}

QLineEdit* addLine(QFormLayout& form, const QString& label, const QString& placeholder) {
    QLineEdit* line = lineOf(label, {}, placeholder);
    form.addRow(label, line);
    return line;
}

StringList wordsOf(const QLineEdit& line) {
    return nonEmptyLines(line.text().replace(',', '\n'));
}

}  // namespace

void askAndQuantise(Document& document, ModelRunner& runner, const Edit& edit, QWidget* parent) {
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(
        dialog, tr("Quantise"), tr("Store the weights as integers, and compute in those."), tr("Quantise"));
    QComboBox* mode = addChoice(*form, tr("To"),
                                {{tr("INT8, calibrated on real inputs"), "int8"},
                                 {tr("Dynamic INT8, which needs no inputs"), "int8-dynamic"},
                                 {tr("INT4 weights in blocks"), "int4"}});
    QComboBox* target = addChoice(
        *form, tr("For"), {{"ONNX Runtime", "onnxruntime"}, {"TensorRT", "tensorrt"}, {"QNN", "qnn"}});
    QComboBox* bits = addChoice(*form, tr("Activations"), {{tr("8 bits"), "8"}, {tr("16 bits"), "16"}});
    QComboBox* calibration = addChoice(*form, tr("Ranges"),
                                       {{tr("From the least value to the greatest"), "minmax"},
                                        {tr("Without the rarest values"), "percentile"},
                                        {tr("With the least squared error"), "mse"}});
    QLineEdit* blockSize = addLine(*form, tr("Block size"), tr("32, or 64 for TensorRT"));
    addSampleInputsRow(*form, document, runner);
    QLineEdit* minSnr =
        addLine(*form, tr("Least SNR"), tr("In dB, such as 30. Harmful layers then stay FP32"));
    QLineEdit* ops = addLine(*form, tr("Exclude operators"), tr("Such as Gemm, Add"));
    QLineEdit* nodes = addLine(*form, tr("Exclude nodes"), tr("Such as /head/*, /stem/Conv"));
    const StringList& selected = edit.arguments.words("exclude_tensors");
    auto* keepsSelection = new QCheckBox(tr("Keep the selection in FP32"));
    form->addRow("", keepsSelection);
    form->setRowVisible(keepsSelection, !selected.empty());

    const auto isStatic = [mode] { return mode->currentData() == "int8"; };
    const auto isInt4 = [mode] { return mode->currentData() == "int4"; };
    const auto showWhatApplies = [=] {
        form->setRowVisible(target, isStatic() || isInt4());
        form->setRowVisible(bits, isStatic());
        form->setRowVisible(calibration, isStatic());
        form->setRowVisible(blockSize, isInt4());
    };
    QObject::connect(mode, &QComboBox::currentIndexChanged, &dialog, showWhatApplies);
    showWhatApplies();

    const QPointer stillOpen(&document);
    const ModelPtr before = document.history().model();
    std::optional<double> asked;
    const bool isApplied = runUntilValid(dialog, *form, [&] {
        Edit filled{edit.id};
        const auto give = [&](const char* key, const StringList& words) {
            if (!words.empty()) filled.arguments.set(key, words);
        };
        for (const auto& [key, choice] : {std::pair("to", mode),
                                          {"for", target},
                                          {"activation_bits", bits},
                                          {"calibration", calibration}}) {
            if (form->isRowVisible(choice)) give(key, {choice->currentData().toString().toStdString()});
        }
        if (isInt4()) give("block_size", nonEmptyLines(blockSize->text()));
        give("min_snr", nonEmptyLines(minSnr->text()));
        give("exclude_ops", wordsOf(*ops));
        give("exclude_nodes", wordsOf(*nodes));
        if (keepsSelection->isChecked()) give("exclude_tensors", selected);
        asked = filled.arguments.has("min_snr")
                    ? std::optional(parseDecibels(filled.arguments.word("min_snr")))
                    : std::nullopt;
        applyAndWait(document, filled);
    });
    if (isApplied && stillOpen && before != document.history().model())
        runner.compare(before, asked ? toleranceAfterSearch(*asked) : kCoarseTolerance);
}

}  // namespace scalpel

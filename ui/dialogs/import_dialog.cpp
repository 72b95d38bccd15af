#include "ui/dialogs/import_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QSpinBox>

#include "core/base/text.h"
#include "ui/dialogs/import_log.h"
#include "ui/kit/built_in.h"
#include "ui/kit/fields.h"
#include "ui/kit/job.h"
#include "ui/kit/preferences.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

std::string textOf(const QLineEdit* field) {
    return field->text().trimmed().toStdString();
}

// Spaces and commas separate the words, except inside a shape.
std::vector<std::string> wordsOf(const QLineEdit* field) {
    static const QRegularExpression kWord(R"((?:\[[^\]]*\]|[^\s,])+)");
    std::vector<std::string> words;
    for (const QRegularExpressionMatch& match : kWord.globalMatch(field->text()))
        words.push_back(match.captured().toStdString());
    return words;
}

class ImportDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(ImportDialog)

public:
    ImportDialog(const Path& source, std::optional<int> opset, QWidget* parent)
        : QDialog(parent),
          form_(layOutDialog(*this, tr("Import"),
                             tr("Convert a model to ONNX with its framework's own converter."),
                             tr("Import"))) {
        setMinimumWidth(680);
        for (const ForeignFormatInfo& format : foreignFormats()) format_->addItem(toQt(format.title));
        format_->setAccessibleName(tr("Format"));
        opset_->setAccessibleName(tr("Opset"));
        opset_->setSpecialValueText(tr("Usual opset"));
        opset_->setPrefix(tr("Opset "));
        opset_->setValue(opset.value_or(0));
        optimises_->setChecked(true);
        form_->addRow(tr("&Source"), withBrowser(source_, Browse::File));
        form_->addRow(tr("&Format"), format_);
        addFor(ForeignFormat::GraphDef, tr("Inputs"), inputs_);
        addFor(ForeignFormat::GraphDef, tr("Outputs"), outputs_);
        addFor(ForeignFormat::SavedModel, tr("Signature"), sideBySide({signature_, tag_}));
        addFor(ForeignFormat::OneFlow, tr("Graph"), graph_);
        addFor(ForeignFormat::OneFlow, tr("Weights"), withBrowser(weights_, Browse::Folder));
        form_->addRow(tr("&Python"), withBrowser(python_, Browse::File));
        form_->addRow(tr("&Opsets"), sideBySide({opset_, extraOpsets_}));
        form_->addRow(tr("S&hapes"), shapes_);
        form_->addRow("", sideBySide({optimises_, external_, continues_}));
        form_->addRow(tr("Save &as"), withBrowser(target_, Browse::NewFile));
        connect(format_, &QComboBox::currentIndexChanged, this, &ImportDialog::showFormat);
        connect(source_, &QLineEdit::textChanged, this, &ImportDialog::followSource);
        source_->setText(fromPath(source));
        showFormat();
    }

    std::optional<Imported> run() {
        std::optional<Imported> imported;
        runUntilValid(*this, *form_, [&] {
            const ImportRequest request = read();
            confirm(request);
            storeImportPython(isOneFlow(), python_->text());
            imported = {request.target, importWithLog(request, parentWidget())};
        });
        return imported;
    }

private:
    ForeignFormat format() const { return static_cast<ForeignFormat>(format_->currentIndex()); }
    bool isOneFlow() const { return format() == ForeignFormat::OneFlow; }

    void addFor(ForeignFormat format, const QString& label, QWidget* field) {
        form_->addRow(label, field);
        particular_.emplace_back(format, field);
    }

    void showFormat() {
        for (const auto& [owner, field] : particular_) form_->setRowVisible(field, owner == format());
        python_->setText(importPython(isOneFlow()));
        python_->setPlaceholderText(
            tr("python3, or another interpreter that has %1").arg(isOneFlow() ? "oneflow-onnx" : "tf2onnx"));
    }

    void followSource() {
        Path source = toPath(source_->text().trimmed());
        const auto recognised = recogniseForeignModel(source);
        if (!recognised) return;
        format_->setCurrentIndex(static_cast<int>(*recognised));
        if (recognised == ForeignFormat::SavedModel) source = folderOf(savedModelFile(source));
        if (!target_->isModified()) target_->setText(fromPath(source.replace_extension("onnx")));
        if (recognised != ForeignFormat::GraphDef) return;
        inputs_->clear();
        outputs_->clear();
        reader_.start(
            {},
            [path = toPath(source_->text().trimmed())](const Progress&) {
                return findEnds(readTfModel(path));
            },
            [this](const Result<TfEnds>& ends) {
                if (ends && inputs_->text().isEmpty()) inputs_->setText(toQt(join(ends->inputs, ", ")));
                if (ends && outputs_->text().isEmpty()) outputs_->setText(toQt(join(ends->outputs, ", ")));
            });
    }

    ImportRequest read() const {
        if (textOf(source_).empty())
            fail("Choose the model to import. For a SavedModel, that is its saved_model.pb.");
        if (textOf(target_).empty()) fail("Name the ONNX file to save.");
        ImportRequest request{.source = textOf(source_),
                              .target = textOf(target_),
                              .format = format(),
                              .extraOpsets = wordsOf(extraOpsets_),
                              .shapes = wordsOf(shapes_),
                              .optimises = optimises_->isChecked(),
                              .savesExternalData = external_->isChecked(),
                              .continuesOnError = continues_->isChecked(),
                              .tag = textOf(tag_),
                              .signature = textOf(signature_),
                              .graph = textOf(graph_),
                              .weights = textOf(weights_)};
        if (!textOf(python_).empty()) request.python = textOf(python_);
        if (opset_->value() > 0) request.opset = opset_->value();
        if (format() == ForeignFormat::GraphDef) {
            request.inputs = wordsOf(inputs_);
            request.outputs = wordsOf(outputs_);
        }
        return request;
    }

    void confirm(const ImportRequest& request) {
        const auto require = [&](const QString& title, const QString& question, const QString& answer) {
            if (ask(parentWidget(), title, question, QMessageBox::Save | QMessageBox::Cancel, answer) !=
                QMessageBox::Save)
                fail("Nothing was imported.");
        };
        if (stampOf(request.target))
            require(tr("Replace the file?"),
                    tr("%1 exists already.").arg(toQt(quote(request.target.string()))), tr("Replace"));
        if (isOneFlow() && std::exchange(trusted_, {}) != request.source)
            require(tr("Run this code?"),
                    tr("Importing %1 runs the code in it, with all your rights. Go on only if you trust it.")
                        .arg(toQt(quote(request.source.string()))),
                    tr("Run it"));
        if (isOneFlow()) trusted_ = request.source;
    }

    QFormLayout* form_;
    QLineEdit* source_ =
        lineOf(tr("Source"), {}, tr("saved_model.pb, a frozen .pb, .keras, .h5, .tflite, or OneFlow's .py"));
    QComboBox* format_ = new QComboBox;
    QLineEdit* inputs_ = lineOf(tr("Inputs"), {}, "x:0");
    QLineEdit* outputs_ = lineOf(tr("Outputs"), {}, "y:0");
    QLineEdit* signature_ = lineOf(tr("Signature"), {}, "serving_default");
    QLineEdit* tag_ = lineOf(tr("Tag"), {}, tr("Tag: serve"));
    QLineEdit* graph_ = lineOf(tr("Graph"), {}, tr("The name of the nn.Graph, if the file has several"));
    QLineEdit* weights_ = lineOf(tr("Weights"), {}, tr("The folder that flow.save wrote"));
    QLineEdit* python_ = lineOf(tr("Python"), {}, {});
    QSpinBox* opset_ = new QSpinBox;
    QLineEdit* extraOpsets_ = lineOf(tr("Extra opsets"), {}, tr("Extra ones, such as com.microsoft:1"));
    QLineEdit* shapes_ = lineOf(tr("Shapes"), {}, tr("Other input shapes, such as image:[batch,224,224,3]"));
    QCheckBox* optimises_ = new QCheckBox(tr("Optimise"));
    QCheckBox* external_ = new QCheckBox(tr("External data"));
    QCheckBox* continues_ = new QCheckBox(tr("Continue on errors"));
    QLineEdit* target_ = lineOf(tr("Save as"), {}, "model.onnx");
    std::vector<std::pair<ForeignFormat, QWidget*>> particular_;
    Path trusted_;
    Job reader_;
};

}  // namespace

std::optional<Imported> askAndImport(const Path& source, std::optional<int> opset, QWidget* parent) {
    return ImportDialog(source, opset, parent).run();
}

}  // namespace scalpel

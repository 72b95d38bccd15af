#include "ui/dialogs/run_dialogs.h"

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTableWidget>

#include "core/base/text.h"
#include "ui/dialogs/file_actions.h"
#include "ui/dialogs/ofrecord_dialog.h"
#include "ui/document/waiting.h"
#include "ui/kit/fields.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

QString tr(const char* text) {
    return ModelRunner::tr(text);
}

// A row for each symbolic dimension, and then for each input. Only the last two columns are typed in.
class SampleTable : public QTableWidget {
public:
    SampleTable(const ModelIndex& index, const InputSpec& spec) : QTableWidget(0, 4) {
        const SampleOptions& options = spec.sample;
        setAccessibleName(ModelRunner::tr("Sizes and ranges"));
        setHorizontalHeaderLabels({ModelRunner::tr("Dimension or input"), ModelRunner::tr("Type"),
                                   ModelRunner::tr("Size, or range such as 0, 255"),
                                   ModelRunner::tr("Or values, such as [1, 0.8]")});
        horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
        verticalHeader()->hide();
        verticalHeader()->setDefaultSectionSize(26);
        setTabKeyNavigation(false);
        setEditTriggers(AllEditTriggers);
        for (const auto& [symbol, size] : sampleDimensions(index, options))
            add(symbol, ModelRunner::tr("dimension"), QString::number(size));
        dimensionCount_ = rowCount();
        for (const ValueRef input : index.requiredInputs()) {
            const ValueInfo& info = *index.value(input).input;
            const auto range = options.ranges.find(info.name);
            add(info.name, toQt(toString(info.type)),
                range == options.ranges.end()
                    ? ""
                    : toQt(formatted("{}, {}", range->second.low, range->second.high)));
            item(rowCount() - 1, 3)->setFlags(item(rowCount() - 1, 2)->flags());
            for (const std::string& word : spec.files) {
                if (word.starts_with(info.name + '=') && isTypedValue(word.substr(info.name.size() + 1))) {
                    item(rowCount() - 1, 3)->setText(toQt(word.substr(info.name.size() + 1)));
                    shownWords_.push_back(word);
                }
            }
        }
    }

    // The others are files.
    bool shows(const std::string& word) const { return std::ranges::contains(shownWords_, word); }

    void readInto(InputSpec& spec) const {
        SampleOptions& options = spec.sample;
        for (int row = 0; row < rowCount(); ++row) {
            const std::string values = item(row, 3)->text().trimmed().toStdString();
            if (!values.empty())
                spec.files.push_back(names_[row] + '=' +
                                     (isTypedValue(values) ? values : '[' + values + ']'));
            const std::string text = item(row, 2)->text().trimmed().toStdString();
            if (text.empty()) continue;
            if (row < dimensionCount_ && parseInteger(text).value_or(-1) < 0)
                fail("The size of {} must be a whole number, not {}.", quote(names_[row]), quote(text));
            if (row < dimensionCount_) options.dimensions[names_[row]] = parseInteger(text).value_or(0);
            if (row >= dimensionCount_) options.ranges[names_[row]] = parseRange(text);
        }
    }

private:
    void add(const std::string& name, const QString& type, const QString& value) {
        const int row = rowCount();
        insertRow(row);
        names_.push_back(name);
        setItem(row, 0, new QTableWidgetItem(displayName(name)));
        setItem(row, 1, new QTableWidgetItem(type));
        setItem(row, 2, new QTableWidgetItem(value));
        setItem(row, 3, new QTableWidgetItem);
        for (const int column : {0, 1, 3}) item(row, column)->setFlags(Qt::ItemIsEnabled);
    }

    StringList names_;
    StringList shownWords_;
    int dimensionCount_ = 0;
};

QComboBox* addReferences(QFormLayout& form, Document& document) {
    auto* choice = new QComboBox;
    choice->setAccessibleName(tr("Against"));
    choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    // Each holds its model, because an edit that is still running may cut the history short.
    choice->addItem(tr("The model as it was opened"), QVariant::fromValue(document.history().modelAt(0)));
    for (int step = 1; step <= document.history().count(); ++step)
        choice->addItem(tr("After step %1: %2").arg(step).arg(document.history().text(step - 1)),
                        QVariant::fromValue(document.history().modelAt(step)));
    choice->addItem(tr("Another file…"));
    if (document.history().count() == 0) choice->setCurrentIndex(1);
    form.addRow(tr("&Against"), choice);
    return choice;
}

std::optional<ModelRunner::Reference> chosenReference(const QComboBox& choice, QWidget* parent) {
    if (choice.currentIndex() + 1 < choice.count()) return choice.currentData().value<ModelPtr>();
    const std::vector<Path> paths = askForModels(parent);
    return paths.empty() ? std::nullopt : std::optional<ModelRunner::Reference>(paths.front());
}

}  // namespace

void chooseInputs(Document& document, ModelRunner& runner, QWidget* parent) {
    const PicturePtr picture = document.picture();
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(
        dialog, tr("Sample inputs"),
        tr("Runs and comparisons use these inputs. What no file gives is random."), tr("Use these"));
    dialog.setMinimumWidth(860);
    auto* table = new SampleTable(picture->index(), document.samples.inputs);
    StringList fileWords = document.samples.inputs.files;
    std::erase_if(fileWords, [&](const std::string& word) { return table->shows(word); });
    auto* files = new QPlainTextEdit(toQt(join(fileWords, "\n")));
    files->setAccessibleName(tr("Files"));
    files->setPlaceholderText(
        tr(".npy, .npz, .pb, Polygraphy's .json, an image, or a folder of those. One on each line, as FILE "
           "or INPUT=FILE."));
    files->setTabChangesFocus(true);
    files->setFixedHeight(72);
    auto* browse = new QPushButton(tr("&Add…"));
    QObject::connect(browse, &QPushButton::clicked, files, [&] {
        for (const QString& file : QFileDialog::getOpenFileNames(&dialog, tr("Input files"),
                                                                 fromPath(folderOf(document.file().path()))))
            files->appendPlainText(file);
    });
    auto* browseFolder = new QPushButton(tr("Add a &folder…"));
    QObject::connect(browseFolder, &QPushButton::clicked, files, [&] {
        const QString folder =
            QFileDialog::getExistingDirectory(&dialog, tr("A folder with a set of inputs in each file"),
                                              fromPath(folderOf(document.file().path())));
        if (!folder.isEmpty()) files->appendPlainText(folder);
    });
    form->addRow(tr("Files"), sideBySide({files, browse, browseFolder}));
    std::optional<OfRecordInputs> records = document.samples.inputs.records;
    QLabel* dataSet = wrappingLabel({}, "faint");
    const auto showDataSet = [&] {
        dataSet->setText(records ? fromPath(records->dataSet.folder) : tr("No OFRecord data set"));
    };
    auto* chooseDataSet = new QPushButton(tr("&Choose…"));
    chooseDataSet->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    QObject::connect(chooseDataSet, &QPushButton::clicked, dataSet, [&] {
        chooseOfRecords(picture->index(), records, &dialog);
        showDataSet();
    });
    showDataSet();
    form->addRow(tr("OneFlow"), sideBySide({dataSet, chooseDataSet}));
    QLineEdit* size = lineOf(tr("Image size"), toQt(runner.imageOptions.size), tr("Size, such as 224x224"));
    QComboBox* layout = choiceOf(tr("Image layout"), {tr("Layout as the input suggests"), "nchw", "nhwc"},
                                 runner.imageOptions.layout);
    QComboBox* scale =
        choiceOf(tr("Image scale"), {"0..1", "-1..1", "0..255", "imagenet"}, runner.imageOptions.scale);
    form->addRow(tr("Images"), sideBySide({size, layout, scale}));
    QComboBox* distribution = choiceOf(tr("Distribution"), {"uniform", "normal"},
                                       document.samples.inputs.sample.isNormal ? "normal" : "uniform");
    QSpinBox* seed = countOf(tr("Seed"), static_cast<int64_t>(document.samples.inputs.sample.seed));
    form->addRow(tr("Random"), sideBySide({distribution, seed}));
    form->addRow("", table);

    runUntilValid(dialog, *form, [&] {
        const ImageOptions image{size->text().trimmed().toStdString(),
                                 layout->currentIndex() == 0 ? "" : layout->currentText().toStdString(),
                                 scale->currentText().toStdString()};
        InputSpec spec{
            {.seed = static_cast<uint64_t>(seed->value()), .isNormal = distribution->currentIndex() == 1},
            nonEmptyLines(files->toPlainText()),
            imageReader(image),
            records};
        table->readInto(spec);
        const Result<Report> report = waitFor<Report>(document, [&](const auto& finish) {
            document.study(
                tr("Reading the inputs"),
                [spec](const SnapshotPtr& snapshot, const Progress& progress) {
                    Report read;
                    const InputOrigin origin =
                        streamInputs(snapshot->index(), spec, read, progress, [](const Data&) {});
                    read.notes = {formatted("Using {} of inputs.", counted(origin.setCount, "set"))};
                    return read;
                },
                finish);
        });
        if (!report && report.error().kind == ErrorKind::Cancelled) return;  // The document may be gone.
        document.tell(orThrow(report));
        document.samples.inputs = spec;
        runner.imageOptions = image;
    });
}

void addSampleInputsRow(QFormLayout& form, Document& document, ModelRunner& runner) {
    QLabel* chosen = wrappingLabel({}, "faint");
    const auto show = [chosen, &document] {
        const InputSpec& inputs = document.samples.inputs;
        StringList sources = inputs.files;
        if (inputs.records) sources.push_back(inputs.records->dataSet.folder);
        chosen->setText(sources.empty() ? tr("Made up") : toQt(elide(printable(join(sources, ", ")), 56)));
    };
    auto* choose = new QPushButton(tr("Choose &inputs…"));
    choose->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    choose->setAutoDefault(false);
    QObject::connect(choose, &QPushButton::clicked, chosen, [&document, &runner, chosen, show] {
        chooseInputs(document, runner, chosen->window());
        show();
    });
    show();
    form.addRow(tr("Sample inputs"), sideBySide({chosen, choose}));
}

void askAndCompare(Document& document, ModelRunner& runner, QWidget* parent) {
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(
        dialog, tr("Compare results"),
        tr("Run the model and another on the sample inputs, and find where they part."), tr("Compare"));
    QComboBox* choice = addReferences(*form, document);
    QLineEdit* relative = lineOf(tr("Relative tolerance"), {}, tr("1e-4, or 1e-2 after FP16"));
    QLineEdit* absolute = lineOf(tr("Absolute tolerance"), {}, tr("The same"));
    QLineEdit* minSnr = lineOf(tr("Or least SNR"), {}, tr("In dB. For a quantised model, 20"));
    for (QLineEdit* field : {relative, absolute, minSnr}) form->addRow(field->accessibleName(), field);
    std::optional<Tolerance> tolerance;
    const auto read = [&] {
        const auto number = [](const QLineEdit* own, const QLineEdit* other) {
            return parseTolerance((own->text().isEmpty() ? other : own)->text().toStdString());
        };
        if (!relative->text().isEmpty() || !absolute->text().isEmpty())
            tolerance = {number(relative, absolute), number(absolute, relative)};
        if (!minSnr->text().isEmpty()) tolerance = {.minSnr = parseDecibels(minSnr->text().toStdString())};
    };
    if (const auto reference =
            runUntilValid(dialog, *form, read) ? chosenReference(*choice, parent) : std::nullopt)
        runner.compare(*reference, tolerance);
}

void askAndDiff(Document& document, ModelRunner& runner, QWidget* parent) {
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(
        dialog, tr("Show differences"),
        tr("Draw both models side by side, and list what was added, removed and changed."), tr("Show"));
    QComboBox* choice = addReferences(*form, document);
    if (const auto reference =
            runUntilValid(dialog, *form, [] {}) ? chosenReference(*choice, parent) : std::nullopt)
        runner.diff(*reference, std::holds_alternative<Path>(*reference)
                                    ? fromPath(std::get<Path>(*reference).filename())
                                    : choice->currentText());
}

}  // namespace scalpel

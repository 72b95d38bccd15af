#include "ui/dialogs/target_dialogs.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QProcess>

#include "core/base/text.h"
#include "core/edit/recipe.h"
#include "core/workflow/reducing.h"
#include "ui/kit/built_in.h"
#include "ui/kit/fields.h"
#include "ui/kit/preferences.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

class ReduceDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(ReduceDialog)

public:
    ReduceDialog(Document& document, std::string target, CompileRequest compiler, QWidget* parent)
        : QDialog(parent),
          document_(document),
          target_(std::move(target)),
          compiler_(std::move(compiler)),
          form_(layOutDialog(
              *this, tr("Shrink to the cause"),
              tr("Save the fewest nodes that still fail in the same way. The tensors that are cut get "
                 "the values that they have on the sample inputs."),
              tr("Shrink"))) {
        setMinimumWidth(620);
        output_->setText(fromPath(Path(document.file().path()).replace_extension("reduced.onnx")));
        form_->addRow(tr("What &fails"), kind_);
        form_->addRow(tr("&Recipe"), recipeRow_);
        form_->addRow(tr("&Command"), command_);
        form_->addRow(tr("If it &prints"), pattern_);
        form_->addRow(tr("Save &as"), withBrowser(output_, Browse::NewFile));
        connect(kind_, &QComboBox::currentIndexChanged, this, &ReduceDialog::showFields);
        showFields();
    }

    void run(const std::function<void(const Path&)>& open) {
        runUntilValid(*this, *form_, [&] {
            const FailureTest test = chosenTest();
            const Path output = toPath(output_->text().trimmed());
            if (output.empty()) fail("Name the file to save.");
            if (stampOf(output) &&
                ask(this, tr("Replace the file?"), tr("%1 exists.").arg(displayName(output.string())),
                    QMessageBox::Save | QMessageBox::Cancel, tr("Replace")) != QMessageBox::Save)
                fail("Choose another name.");
            prepareTarget(output);
            start(test, output, open);
        });
    }

private:
    enum class Kind : uint8_t { Compiler, Table, Recipe, Command };

    Kind kind() const { return static_cast<Kind>(kind_->currentIndex()); }

    void showFields() {
        form_->setRowVisible(recipeRow_, kind() == Kind::Recipe);
        for (QWidget* field : {command_, pattern_}) form_->setRowVisible(field, kind() == Kind::Command);
    }

    FailureTest chosenTest() const {
        if (kind() == Kind::Recipe)
            return comparisonTest(readRecipe(toPath(recipe_->text().trimmed())).steps, document_.samples);
        if (kind() != Kind::Command)
            return refusalTest(loadTarget(target_),
                               kind() == Kind::Compiler ? std::optional(compiler_) : std::nullopt);
        if (!command_->text().contains("{}")) fail("The command needs {{}}, which stands for the model.");
        StringList words;
        for (const QString& word : QProcess::splitCommand(command_->text()))
            words.push_back(word.toStdString());
        return commandTest(
            words, pattern_->text().isEmpty() ? std::nullopt : std::optional(pattern_->text().toStdString()));
    }

    void start(const FailureTest& test, const Path& output, const std::function<void(const Path&)>& open) {
        const auto work = [test, output, inputs = document_.samples.inputs](const SnapshotPtr& snapshot,
                                                                            const Progress& progress) {
            std::optional<Reduction> reduction =
                reduceModel(snapshot, inputs, test, [](size_t, bool) {}, progress);
            if (!reduction) fail("The model does not fail, so there is nothing to shrink.");
            reduction->report.add(saveReduction(*reduction, output, progress));
            return reduction->report;
        };
        document_.run(tr("Shrinking"), work,
                      [&document = document_, output, open](const Result<Report>& report) {
                          if (!report) return document.tell(report.error());
                          StringList lines = report->notes;
                          lines.append_range(report->warnings);
                          emit document.noticed({Notice::Level::Report, toQt(join(lines, "\n")), tr("Open"),
                                                 [output, open] { open(output); }});
                      });
    }

    Document& document_;
    std::string target_;
    CompileRequest compiler_;
    QFormLayout* form_;
    QComboBox* kind_ =
        choiceOf(tr("What fails"),
                 {tr("The target's compiler refuses the model"), tr("The target's table refuses the model"),
                  tr("A recipe changes the results"), tr("A command fails")},
                 "");
    QLineEdit* recipe_ = lineOf(tr("Recipe"), {}, tr("A recipe that you have saved"));
    QWidget* recipeRow_ = withBrowser(recipe_, Browse::File);
    QLineEdit* command_ = lineOf(tr("Command"), {}, tr("python check.py {} {inputs}"));
    QLineEdit* pattern_ =
        lineOf(tr("If it prints"), {}, tr("A regular expression. Without one, the exit status counts"));
    QLineEdit* output_ = lineOf(tr("Save as"), {}, {});
};

}  // namespace

bool chooseCompilerPython(const std::string& target, QWidget* parent) {
    QDialog dialog(parent);
    QFormLayout* form =
        layOutDialog(dialog, QDialog::tr("The compiler's Python"),
                     QDialog::tr("Scalpel brings no compiler along. It asks the one in your own Python."),
                     QDialog::tr("Choose"));
    dialog.setMinimumWidth(620);
    QLineEdit* python = lineOf(QDialog::tr("Python"), compilerPython(toQt(target)),
                               QDialog::tr("python3, or another interpreter that has the compiler"));
    form->addRow(QDialog::tr("&Python"), withBrowser(python, Browse::File));
    return runUntilValid(dialog, *form, [&] { storeCompilerPython(toQt(target), python->text().trimmed()); });
}

void askAndReduce(Document& document, const std::string& target, const CompileRequest& compiler,
                  const std::function<void(const Path&)>& open, QWidget* parent) {
    CompileRequest quiet = compiler;
    quiet.setup.onStage = nullptr;
    ReduceDialog(document, target, quiet, parent).run(open);
}

}  // namespace scalpel

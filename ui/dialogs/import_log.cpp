#include "ui/dialogs/import_log.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>

#include "ui/kit/built_in.h"
#include "ui/kit/job.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {

Report importWithLog(const ImportRequest& request, QWidget* parent) {
    constexpr int kMostLines = 20'000;
    QDialog dialog(parent);
    dialog.setWindowTitle(QDialog::tr("Importing"));
    dialog.resize(820, 480);
    QLabel* state = wrappingLabel(QDialog::tr("Converting %1…").arg(displayName(request.source.string())));
    state->setAccessibleName(QDialog::tr("State"));
    auto* busy = new QProgressBar;
    busy->setRange(0, 0);
    auto* log = new QPlainTextEdit;
    log->setAccessibleName(QDialog::tr("Log"));
    log->setReadOnly(true);
    log->setMaximumBlockCount(kMostLines);
    log->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* layout = new QVBoxLayout(&dialog);
    layout->setContentsMargins(18, 16, 18, 16);
    layout->setSpacing(12);
    for (QWidget* widget : std::initializer_list<QWidget*>{state, busy, log, buttons})
        layout->addWidget(widget);

    Result<Report> outcome = std::unexpected(Error{"The import was cancelled.", ErrorKind::Cancelled});
    Job job;  // Its destructor stops the converter and waits, so the log outlives the thread.
    job.start(
        {},
        [request, log](const Progress& progress) {
            const auto show = [log](const std::string& line) {
                QMetaObject::invokeMethod(log, &QPlainTextEdit::appendPlainText, toQt(line));
            };
            return importModel(request, importScripts(), show, progress);
        },
        [&](const Result<Report>& result) {
            outcome = result;
            if (result || log->document()->isEmpty()) return dialog.accept();
            busy->hide();
            setRole(state, "error");
            state->setMargin(8);
            state->setText(toQt(result.error().message));
            buttons->button(QDialogButtonBox::Cancel)->setText(QDialog::tr("Back"));
        });
    dialog.exec();
    return orThrow(outcome);
}

}  // namespace scalpel

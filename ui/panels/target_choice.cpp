#include "ui/panels/target_choice.h"

#include <QFileDialog>

#include "ui/kit/built_in.h"
#include "ui/kit/preferences.h"

namespace scalpel {

TargetChoice::TargetChoice(QWidget* parent) : QComboBox(parent) {
    setAccessibleName(tr("Target"));
    setSizeAdjustPolicy(AdjustToContents);
    for (const BuiltInTarget& target : kBuiltInTargets) addItem(target.title, target.id);
    addItem(tr("A table of your own…"));
    const QString stored = storedTarget();
    select(findData(stored) >= 0 || QFileInfo::exists(stored) ? stored : "onnxruntime");
    connect(this, &QComboBox::activated, this, &TargetChoice::onActivated);
}

void TargetChoice::select(const QString& choice) {
    if (findData(choice) < 0) insertItem(count() - 1, QFileInfo(choice).fileName(), choice);
    setCurrentIndex(findData(choice));
    last_ = choice;
}

void TargetChoice::onActivated() {
    QString choice = currentData().toString();
    if (choice.isEmpty())
        choice = QFileDialog::getOpenFileName(this, tr("A target's table"), {},
                                              tr("Tables (*.json);;All files (*)"));
    select(choice.isEmpty() ? last_ : choice);
    storeTarget(last_);
    emit chosen();
}

}  // namespace scalpel

#pragma once

#include <QComboBox>

namespace scalpel {

// Where the model is meant to run. The choice is remembered for the next document.
class TargetChoice : public QComboBox {
    Q_OBJECT

public:
    explicit TargetChoice(QWidget* parent = nullptr);

    std::string choice() const { return currentData().toString().toStdString(); }  // For loadTarget().

signals:
    void chosen();

private:
    void select(const QString& choice);
    void onActivated();

    QString last_;
};

}  // namespace scalpel

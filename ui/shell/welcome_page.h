#pragma once

#include <QWidget>

#include "core/os/file.h"

class QVBoxLayout;

namespace scalpel {

// What the window shows while no model is open.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    explicit WelcomePage(QWidget* parent = nullptr);

signals:
    void browseRequested();
    void openRequested(const scalpel::Path& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void openSample(const QString& name);

    QWidget* recent_;
};

}  // namespace scalpel

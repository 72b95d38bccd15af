#pragma once

#include <QLabel>
#include <QSettings>
#include <QTemporaryDir>

#include "tests/ui/driver.h"
#include "ui/shell/entry.h"

namespace scalpel::test {

// A fresh window for each test, with its own folder for files, settings and journals.
class Desk {
protected:
    void setUp() {
        prepareApplication();
        folder_ = std::make_unique<QTemporaryDir>();
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder_->path());
        qputenv("XDG_STATE_HOME", folder_->path().toLocal8Bit());
        user_ = std::make_unique<Driver>();
        user_->window.resize(1400, 1000);
    }

    Path at(const std::string& name) const { return Path(folder_->path().toStdString()) / name; }

    void openText(const QString& text) {
        writeWholeFile(at("model.onnx"), bytesOf(*parse(text)->model()));
        user_->open(at("model.onnx"));
    }

    QString banner() const { return Driver::find<QLabel>(&user_->window, "Message")->text(); }

    // For work in several jobs, between which the window is idle.
    QString awaitedBanner() const {
        std::ignore =
            QTest::qWaitFor([this] { return attempt([this] { return banner(); }).has_value(); }, 60'000);
        return banner();
    }

    std::unique_ptr<QTemporaryDir> folder_;
    std::unique_ptr<Driver> user_;
};

}  // namespace scalpel::test

// Times the window from an edit to the repainted picture, and while panning. Usage: time_window MODEL

#include <algorithm>
#include <iostream>

#include <QElapsedTimer>

#include "tests/ui/driver.h"
#include "ui/entry.h"

using namespace scalpel;

namespace {

double median(std::vector<double> samples) {
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
}

double untilRepainted(test::Driver& user, const std::function<void()>& act) {
    QTest::qWait(1200);  // The check for problems ends, as it would between a user's edits.
    const PicturePtr before = user.document().picture();
    QElapsedTimer timer;
    timer.start();
    act();
    while (user.document().picture() == before) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QApplication::processEvents();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void timeEdits(test::Driver& user, std::string_view state) {
    std::vector<double> marks;
    std::vector<double> undos;
    for (size_t round = 1; round <= 7; ++round) {
        const auto& wires = user.picture().diagram().wires;
        size_t wire = wires.size() * round / 8;
        while (user.picture().index().value(wires[wire].value).isOutput ||
               user.picture().index().value(wires[wire].value).input)
            ++wire;
        user.document().reveal({.value = wires[wire].value});
        marks.push_back(
            untilRepainted(user, [&] { QTest::keyClick(user.window.windowHandle(), Qt::Key_O); }));
        undos.push_back(untilRepainted(user, [&] { user.document().history().undo(); }));
    }
    std::cout << std::format("{}: mark {:.0f} ms, undo {:.0f} ms\n", state, median(marks), median(undos));
}

void timePanning(test::Driver& user, std::string_view state) {
    std::cout << state << ": milliseconds a frame at";
    for (const double scale : {4.0, 1.0, 0.5, 0.37, 0.2, 0.1, 0.02, 0.0}) {
        std::vector<double> frames;
        const layout::Rect rect =
            user.picture().itemRect(static_cast<int>(user.picture().diagram().items.size() * 3 / 4));
        for (int frame = 0; frame < 60; ++frame) {
            QElapsedTimer timer;
            timer.start();
            user.canvas().place(toQt(rect.centre()), {400.0 + frame, 100.0 + 7 * frame}, scale);
            QApplication::processEvents();
            frames.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
        }
        std::cout << std::format(" {:.2g}%: {:.1f};", 100 * user.canvas().scale(), median(frames));
    }
    std::cout << '\n';
    user.canvas().zoomBy(1 / user.canvas().scale());
}

}  // namespace

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    prepareApplication();
    const Result<void> timed = attempt([&] {
        if (argc != 2) fail("Usage: time_window MODEL");
        test::Driver user;
        user.open(argv[1]);
        for (const bool expandsAll : {false, true}) {
            user.document().resetLayers(expandsAll);
            user.settle();
            timeEdits(user, expandsAll ? "All layers open" : "As opened");
            timePanning(user, expandsAll ? "All layers open" : "As opened");
        }
    });
    if (!timed) std::cerr << timed.error().message << '\n';
    return timed ? 0 : 2;
}

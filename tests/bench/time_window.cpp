// Times the window from an edit to the repainted picture, and while panning. Usage: time_window MODEL

#include <algorithm>
#include <iostream>

#include <QElapsedTimer>

#include "core/os/process.h"
#include "tests/ui/driver.h"
#include "ui/shell/entry.h"

using namespace scalpel;

namespace {

double median(std::vector<double> samples) {
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
}

double milliseconds(const std::function<void()>& work) {
    QElapsedTimer timer;
    timer.start();
    work();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

// Notes the longest that the GUI thread has kept a timer waiting.
class Heartbeat {
public:
    Heartbeat() {
        QObject::connect(&timer_, &QTimer::timeout,
                         [this] { longest = std::max(longest, since_.restart()); });
        since_.start();
        timer_.start(4);
    }

    qint64 longest = 0;

private:
    QElapsedTimer since_;
    QTimer timer_;
};

double untilRepainted(test::Driver& user, const std::function<void()>& act) {
    // Too short for the check for problems to start, which would take a core for seconds.
    QTest::qWait(120);
    const PicturePtr before = user.document().picture();
    return milliseconds([&] {
        act();
        while (user.document().picture() == before)
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QApplication::processEvents();
    });
}

// The first from that place on, among the tensors of a wire that nodes make.
ValueRef shownTensor(const Picture& picture, double place) {
    const auto& wires = picture.diagram().wires;
    const auto start = static_cast<size_t>(place * static_cast<double>(wires.size()));
    for (size_t step = 0; step < wires.size(); ++step) {
        const ValueRef ref = wires[(start + step) % wires.size()].value;
        if (!picture.index().value(ref).isOutput && !picture.index().value(ref).input) return ref;
    }
    fail("The picture has no inner tensor.");
}

// The result of the first such node from that place on. It may lie in a closed layer.
std::string resultOf(const ModelIndex& index, double place, std::string_view op) {
    const auto skipped = static_cast<ptrdiff_t>(place * static_cast<double>(index.nodes().size()));
    for (const IndexedNode& entry : index.nodes() | std::views::drop(skipped)) {
        if (entry.node->is(op)) return addressOf(index, entry.output(0));
    }
    fail("The model has too few of {}.", op);
}

std::string timeEdits(test::Driver& user) {
    constexpr int kRounds = 5;
    const Heartbeat heartbeat;
    std::map<std::string_view, std::vector<double>> times;
    const auto time = [&](std::string_view name, const std::function<void()>& act) {
        times[name].push_back(untilRepainted(user, act));
        times["undo"].push_back(untilRepainted(user, [&] { user.document().history().undo(); }));
    };
    for (int round = 1; round <= kRounds; ++round) {
        const double place = round / (kRounds + 1.0);
        user.document().viewState().reveal({.value = shownTensor(user.picture(), place)});
        time("mark", [&] { QTest::keyClick(user.window.windowHandle(), Qt::Key_O); });
        const std::string size = resultOf(user.picture().index(), place, "Gather");
        const Edit bound{"bound", {{"bounds", {size + ":4000"}}, {"all_readers", {}}}};
        time("bound", [&] { user.document().apply(bound); });
        const Edit removal{"bypass", {{"nodes", {resultOf(user.picture().index(), place, "Sigmoid")}}}};
        time("delete", [&] { user.document().apply(removal); });
    }
    time("mark all", [&] { user.document().apply({"outputs", {{"replace", {"mark", "all"}}}}); });
    std::string text;
    for (const char* name : {"mark", "bound", "delete", "undo", "mark all"})
        text += formatted("{} {:.0f} ms, ", name, median(times[name]));
    return text + formatted("GUI thread held for at most {} ms", heartbeat.longest);
}

// At the zoom where it is slowest.
double timePanning(test::Driver& user) {
    double slowest = 0;
    const layout::Rect rect =
        user.picture().itemRect(static_cast<int>(user.picture().diagram().items.size() * 3 / 4));
    for (const double scale : {4.0, 1.0, 0.5, 0.37, 0.2, 0.1, 0.02, 0.0}) {
        std::vector<double> frames(60);
        for (int frame = 0; frame < std::ssize(frames); ++frame) {
            frames[frame] = milliseconds([&] {
                user.canvas().place(toQt(rect.centre()), {400.0 + frame, 100.0 + 7 * frame}, scale);
                QApplication::processEvents();
            });
        }
        slowest = std::max(slowest, median(frames));
    }
    user.canvas().zoomBy(1 / user.canvas().scale());
    return slowest;
}

}  // namespace

int main(int argc, char** argv) {
    prepareProcess();
    const QApplication application(argc, argv);
    prepareApplication();
    const Result<void> timed = attempt([&] {
        if (argc != 2) fail("Usage: time_window MODEL");
        test::Driver user;
        user.open(argv[1]);
        for (const bool expandsAll : {false, true}) {
            user.document().viewState().resetLayers(expandsAll);
            user.settle();
            const std::string edits = timeEdits(user);
            std::cout << formatted("{}: {}; panning {:.1f} ms a frame\n",
                                   expandsAll ? "all layers open" : "as it opens", edits, timePanning(user));
        }
    });
    if (!timed) std::cerr << timed.error().message << '\n';
    return timed ? 0 : 2;
}

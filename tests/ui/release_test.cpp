#include <QComboBox>

#include "core/io/load.h"
#include "core/model/tensor_values.h"
#include "tests/ui/desk.h"
#include "ui/document/journal.h"
#include "ui/shell/recovery.h"

// The journals and settings that each release wrote still open whole. See tests/releases.

using namespace scalpel;
using namespace scalpel::test;

namespace {

namespace fs = std::filesystem;

void addRowForEach(const std::string& ending) {
    QTest::addColumn<QString>("file");
    int rows = 0;
    for (const Path& file :
         fs::recursive_directory_iterator(Path(SCALPEL_SAMPLES) / "../../tests/releases")) {
        if (!file.string().ends_with(ending)) continue;
        const Path name = file.parent_path().filename() / file.filename();
        QTest::newRow(name.c_str()) << QString::fromStdString(file);
        ++rows;
    }
    QVERIFY(rows > 0);
}

StringList namesOf(const std::vector<ValueInfo>& infos) {
    StringList names;
    for (const ValueInfo& info : infos) names.push_back(info.name);
    return names;
}

}  // namespace

class ReleaseTest : public QObject, Desk {
    Q_OBJECT

    // Copies the release's folder to the desk, and puts one of its files where the program keeps it.
    void install(const Path& file, const Path& place) {
        fs::copy(file.parent_path(), at(""), fs::copy_options::recursive);
        QByteArray text = QByteArray::fromStdString(wholeFile(file)->bytes());
        writeWholeFile(place, text.replace("@FOLDER@", folder_->path().toUtf8()).toStdString());
    }

    QString pathOf(const std::string& name) const { return QString::fromStdString(at(name)); }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void aJournalIsRecovered_data() { addRowForEach(".journal.json"); }

    void aJournalIsRecovered() {
        QFETCH(QString, file);
        install(file.toStdString(), journalFolder() / "left.json");
        user_->onDialog([](QDialog& dialog) { Driver::clickButton(&dialog, "Recover"); });
        offerRecovery(user_->window);
        user_->settle();

        // The release made that model with the same edits.
        const std::string name = QFileInfo(file).baseName().toStdString();
        const ModelPtr wanted = orThrow(loadModel(at(name + ".onnx"))).model;
        const ModelPtr model = user_->document().index().model();
        QCOMPARE(namesOf(model->graph->inputs), namesOf(wanted->graph->inputs));
        QCOMPARE(namesOf(model->graph->outputs), namesOf(wanted->graph->outputs));
        QCOMPARE(model->doc, wanted->doc);
        QVERIFY(!wanted->graph->initializers.empty());
        for (const TensorPtr& weight : wanted->graph->initializers) {
            const TensorPtr recovered = user_->picture().index().storedValue(user_->tensor(weight->name));
            QCOMPARE(recovered->isReadable(), !file.contains(".ignored."));
            if (recovered->isReadable()) QVERIFY(readNumbers(*recovered, 4) == readNumbers(*weight, 4));
        }
    }

    void settingsAreHeeded_data() { addRowForEach("settings.conf"); }

    void settingsAreHeeded() {
        QFETCH(QString, file);
        user_.reset();
        install(file.toStdString(), QSettings().fileName().toStdString());
        QSettings().sync();

        const ViewPreferences view = loadViewPreferences();
        QVERIFY(view.display.attributes && !view.display.weights && view.display.names && !view.showsMinimap);
        QCOMPARE(view.theme, ThemeChoice::Dark);
        QCOMPARE(importPython(false), "python-tf");
        QCOMPARE(importPython(true), "python-of");
        QStringList recent = recentFiles();
        recent.sort();
        QCOMPARE(recent, QStringList({pathOf("chain.onnx"), pathOf("open.onnx")}));

        user_ = std::make_unique<Driver>();
        QCOMPARE(user_->window.size(), QSize(780, 560));
        user_->open(at("chain.onnx"));
        const DocumentView& tab = *user_->window.currentView();
        QCOMPARE(qobject_cast<QSplitter*>(tab.widget(0))->sizes().front(), 178);
        QVERIFY(tab.sizes().back() > 240);
        user_->press(Qt::Key_F8);
        QCOMPARE(Driver::find<QComboBox>(&user_->window, "Target")->currentData(), pathOf("table.json"));
    }
};

QTEST_MAIN(ReleaseTest)
#include "release_test.moc"

// Answers the property tests: one line of JSON in, and one out. It runs the program's own commands and the
// window's own history, but keeps its workers, since starting them would take most of a test's time.

#include <iostream>
#include <sstream>

#include <QApplication>
#include <nlohmann/json.hpp>

#include "app/command.h"
#include "core/edit/recipe.h"
#include "core/io/load.h"
#include "core/os/process.h"
#include "tests/support/models.h"
#include "ui/document/document.h"
#include "ui/shell/entry.h"

using namespace scalpel;
using namespace scalpel::test;
using Json = nlohmann::json;

namespace {

class Capture {
public:
    explicit Capture(std::ostream& stream) : stream_(stream), original_(stream.rdbuf(buffer_.rdbuf())) {}
    ~Capture() { stream_.rdbuf(original_); }
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;

    std::string text() const { return buffer_.str(); }

private:
    std::ostringstream buffer_;
    std::ostream& stream_;
    std::streambuf* original_;
};

Json runArguments(const StringList& arguments) {
    const Capture output(std::cout);
    const Capture messages(std::cerr);
    const int status = runCommandLine(arguments, workers());
    return {{"status", status}, {"output", output.text()}, {"messages", messages.text()}};
}

Json listPasses() {
    Json passes = Json::array();
    for (const EditKind& kind : editKinds()) {
        if (kind.isPass()) passes.push_back({{"edit", kind.id}, {"needs_arguments", kind.flag.empty()}});
    }
    return passes;
}

// A number, or else the formula. Equal formulas stand for equal numbers.
Json toJson(const std::optional<Exprs>& exprs) {
    if (!exprs) return {};
    Json list = Json::array();
    for (const Expr& expr : *exprs) {
        if (expr.number()) {
            list.push_back(*expr.number());
        } else {
            list.push_back({{"formula", expr.text()}, {"has_unknowns", expr.hasUnknowns()}});
        }
    }
    return list;
}

Json certainFacts(const Path& path, NamedDimensions named) {
    const auto index = std::make_shared<ModelIndex>(orThrow(loadModel(path)).model);
    const auto shapes = ShapeInferrer(workers(), named).infer(index, {});
    Json facts = Json::array();
    for (ValueRef ref = 0; ref < std::ssize(index->values()); ++ref) {
        const Fact& fact = shapes->fact(ref);
        const Value& value = index->value(ref);
        if (fact.isAssumed || !fact.wrappers.empty() || index->scope(value.scope).function) continue;
        facts.push_back({{"name", value.name}, {"dims", toJson(fact.dims)}, {"values", toJson(fact.values)}});
    }
    return facts;
}

void settle(const Document& document) {
    while (document.runningJob()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

// Makes the recipe's edits as the window does, and writes what it would save at each point, and its recipe.
Json walkHistory(const Path& model, const Path& recipe, const Path& folder) {
    Document document(workers());
    const auto saveAs = [&](std::string_view name) {
        settle(document);
        orThrow(saveModel(*document.index().model(), folder / name, {}));
    };
    document.file().load(model, {}, orThrow<void>);
    saveAs("opened.onnx");
    for (const Edit& edit : readRecipe(recipe).steps) document.apply(edit);
    saveAs("edited.onnx");
    writeRecipe({document.history().edits()}, folder / "history.json");
    document.history().setIndex(0);
    saveAs("undone.onnx");
    document.history().setIndex(document.history().count());
    saveAs("redone.onnx");
    return document.history().count();
}

Json answer(const Json& request) {
    const std::string question = request.at(0);
    const StringList words(request.begin() + 1, request.end());
    if (question == "passes") return listPasses();
    if (question == "shown facts") return certainFacts(words.at(0), NamedDimensions::Trusted);
    if (question == "folded facts") return certainFacts(words.at(0), NamedDimensions::Distrusted);
    if (question == "history") return walkHistory(words.at(0), words.at(1), words.at(2));
    return runArguments(request.get<StringList>());
}

}  // namespace

int main(int argc, char** argv) {
    prepareProcess();
    const QApplication application(argc, argv);
    prepareApplication();
    for (std::string line; std::getline(std::cin, line);) {
        const Json reply = answer(Json::parse(line));
        std::cout << reply.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
    }
}

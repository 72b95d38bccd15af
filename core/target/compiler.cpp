#include "core/target/compiler.h"

#include <deque>

#include "core/base/text.h"
#include "core/io/save.h"
#include "core/io/user_json.h"
#include "core/target/named_nodes.h"

namespace scalpel {
namespace {

constexpr size_t kKeptLogLines = 5;
constexpr size_t kLongestMessage = 700;
constexpr std::string_view kStagePrefix = "stage: ";

std::string encodeRequest(const Path& folder, const Adapter& adapter, std::span<const InputProfile> inputs,
                          const CompilerSetup& setup) {
    UserJson profiles = UserJson::array();
    for (const InputProfile& input : inputs) {
        profiles.push_back({{"name", input.name},
                            {"min", input.least},
                            {"opt", input.usual},
                            {"max", input.most},
                            {"values", input.values ? UserJson(*input.values) : UserJson()}});
    }
    const UserJson request = {{"model", (folder / "model.onnx").string()},
                              {"result", (folder / "result.json").string()},
                              {"source", setup.modelName},
                              {"inputs", profiles},
                              {"options", adapter.options}};
    return request.dump(-1, ' ', false, UserJson::error_handler_t::replace);
}

Path placeScript(const Path& folder, const Adapter& adapter, const CompilerSetup& setup) {
    if (!adapter.isBuiltIn) {
        if (!stampOf(adapter.script)) fail("There is no adapter {}.", quote(adapter.script.string()));
        return adapter.script;
    }
    if (!setup.builtInScripts.contains(adapter.script))
        fail("The built-in adapters are tensorrt, qnn and openvino.");
    for (const auto& [name, text] : setup.builtInScripts) writeWholeFile(folder / name, text);
    return folder / adapter.script;
}

std::string textOf(const UserJson& owner, const char* key) {
    if (!owner.contains(key) || owner[key].is_null()) return {};
    if (!owner[key].is_string()) failExpecting(owner[key], key, "a text");
    return owner[key].get<std::string>();
}

std::string sentence(const std::string& text) {
    return withFullStop(elide(printable(text), kLongestMessage));
}

Problems problemsOf(const UserJson& refusal, const NamedNodes& named, const std::string& compiler) {
    requireObject(refusal, "a refusal");
    const std::string reason = textOf(refusal, "message");
    const bool isOnCpu = refusal.value("on_cpu", false);
    const std::string_view kind = isOnCpu ? "target_cpu" : "target_compiler";
    const std::vector<NodeRef> nodes =
        named.locate(textOf(refusal, "node"), textOf(refusal, "operator"), reason);
    const auto complaintAbout = [&](std::string_view subject) {
        const std::string what = isOnCpu ? formatted("{} leaves {} to the CPU", compiler, subject)
                                         : formatted("{} refuses {}", compiler, subject);
        return reason.empty() ? what + '.' : formatted("{}: {}", what, sentence(reason));
    };
    Problems problems;
    for (const NodeRef node : nodes)
        problems.push_back({kind, aboutNode(*named.index().node(node).node, complaintAbout("it")), node});
    if (!problems.empty()) return problems;
    const std::string unknown(trim(textOf(refusal, "operator") + ' ' + textOf(refusal, "node")));
    return {{kind, complaintAbout(unknown.empty() ? "the model" : "its own node " + quote(unknown))}};
}

Verdict readVerdict(const UserJson& result, const NamedNodes& named, const Target& target) {
    if (!result.contains("refusals") || !result["refusals"].is_array())
        fail(R"(it needs "refusals", which is [] if the compiler takes the model)");
    const std::string compiler = printable(textOf(result, "compiler"));
    Verdict verdict{.judge = {Judge::Kind::Compiler, compiler.empty() ? target.name : compiler,
                              printable(textOf(result, "version"))},
                    .command = printable(textOf(result, "command"))};
    std::set<std::string> told;
    for (const UserJson& refusal : result["refusals"]) {
        for (Problem& problem : problemsOf(refusal, named, verdict.judge.name)) {
            if (told.insert(problem.message).second) verdict.problems.push_back(std::move(problem));
        }
    }
    for (const std::string& note : requireTexts(result.value("notes", UserJson::array()), "notes"))
        verdict.notes.push_back(printable(note));
    return verdict;
}

Verdict readResult(const Path& file, const NamedNodes& named, const Target& target) {
    std::string error;
    const Result<Verdict> verdict = attempt([&] {
        const UserJson result = parseUserJson(readUserText(file));
        requireObject(result, "it");
        error = textOf(result, "error");
        return error.empty() ? readVerdict(result, named, target) : Verdict();
    });
    if (!verdict) fail("The adapter's result cannot be read: {}", withFullStop(verdict.error().message));
    if (!error.empty()) throw Failure(printable(error));
    return *verdict;
}

}  // namespace

Verdict askCompiler(const SnapshotPtr& snapshot, const Target& target, std::span<const InputProfile> inputs,
                    const CompilerSetup& setup, const Progress& progress) {
    if (!target.adapter) fail("The target {} names no adapter, so there is no compiler to ask.", target.name);
    const TemporaryFolder work;
    const Path script = placeScript(work.path(), *target.adapter, setup);
    const NamedNodes named(snapshot, progress);
    orThrow(
        saveModel(named.model(), work.path() / "model.onnx", {.durability = Durability::Scratch}, progress));
    writeWholeFile(work.path() / "request.json", encodeRequest(work.path(), *target.adapter, inputs, setup));

    std::deque<std::string> log;
    const auto listen = [&](const std::string& line) {
        if (line.starts_with(kStagePrefix)) {
            if (setup.onStage) setup.onStage(printable(line.substr(kStagePrefix.size())));
            return;
        }
        log.push_back('\n' + elide(printable(line), kLongestMessage));
        if (log.size() > kKeptLogLines) log.pop_front();
    };
    const ProgramEnd end = runProgram({setup.python, "-u", "-B", script, work.path() / "request.json"},
                                      listen, progress.within(setup.timeout));
    // Some compilers crash as they are unloaded, which takes nothing from their answer.
    if (stampOf(work.path() / "result.json")) return readResult(work.path() / "result.json", named, target);

    const Judge judge{Judge::Kind::Compiler, target.name};
    if (end.kind == ProgramEnd::Kind::Crashed)
        return {judge,
                {{"target_crash", formatted("{} crashed on the model ({}).", target.name, end.cause)}}};
    if (end.kind == ProgramEnd::Kind::TimedOut)
        return {judge,
                {{"target_timeout", formatted("{} gave {}, and was stopped.", target.name, end.cause)}}};
    fail("The adapter ended without a result ({}). {} must be Python 3.10 or newer.{}", end.cause,
         quote(setup.python), join(StringList(std::from_range, log), ""));
}

}  // namespace scalpel

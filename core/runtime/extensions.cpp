#include "core/runtime/extensions.h"

#include "core/base/text.h"
#include "core/runtime/loading.h"
#include "core/runtime/session.h"

namespace scalpel {
namespace {

struct Choice {
    std::mutex mutex;
    Extensions extensions;
};

Choice& choice() {
    static Choice current;
    return current;
}

// A bare name would be looked for among the system's libraries.
Path requireLibrary(const Path& path) {
    if (!std::filesystem::is_regular_file(path)) fail("There is no library {}.", quote(path.string()));
    return std::filesystem::absolute(path);
}

void requireLoading(const SessionOptions& options, std::string_view what, Workers& workers,
                    const Progress& progress) {
    const Type type{ElementType::Float, Shape{{.value = 1}}};
    const Graph graph{.name = "trial",
                      .nodes = {std::make_shared<Node>(Node{"Neg", {"x"}, {"y"}})},
                      .inputs = {{"x", type}},
                      .outputs = {{"y", type}}};
    const Model model{.irVersion = 8, .opsets = {{"", 17}}, .graph = std::make_shared<Graph>(graph)};
    const auto loaded = attempt([&] { const Session session(model, options, workers, progress); });
    progress.throwIfCancelled();
    if (!loaded) fail("ONNX Runtime cannot use {}: {}", what, plainRuntimeMessage(loaded.error().message));
}

}  // namespace

Provider parseProvider(std::string_view word, std::span<const std::string> options) {
    const size_t equals = word.find('=');
    Provider provider{std::string(trim(word.substr(0, equals)))};
    if (equals != std::string_view::npos) provider.library = word.substr(equals + 1);
    if (provider.name.empty() && (!word.empty() || !options.empty())) fail("The provider needs a name.");
    if (lowercase(provider.name) == "cpu" || provider.name == "CPUExecutionProvider") return {};
    for (const std::string& option : options) {
        const size_t end = option.find('=');
        if (end == std::string::npos) fail("{} gives no value. Write it like htp_arch=73.", quote(option));
        provider.options[option.substr(0, end)] = option.substr(end + 1);
    }
    return provider;
}

void chooseExtensions(Extensions extensions, Workers& workers, const Progress& progress) {
    for (Path& library : extensions.operatorLibraries) {
        library = requireLibrary(library);
        requireLoading({.libraries = {library}}, "the library " + quote(library.string()), workers, progress);
    }
    if (Provider& provider = extensions.provider; !provider.name.empty()) {
        if (!provider.library.empty()) provider.library = requireLibrary(provider.library);
        requireLoading({.provider = provider, .libraries = {}}, "the provider " + quote(provider.name),
                       workers, progress);
    }
    const std::scoped_lock lock(choice().mutex);
    choice().extensions = std::move(extensions);
}

Extensions chosenExtensions() {
    const std::scoped_lock lock(choice().mutex);
    return choice().extensions;
}

}  // namespace scalpel

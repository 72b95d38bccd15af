#include <iostream>

#include <CLI/CLI.hpp>

#include "app/command.h"
#include "core/base/text.h"
#include "core/os/process.h"

namespace scalpel {
namespace {

constexpr int kBadInput = 2;

// CLI11 would take the word [0,1] for a list of two words, unless something stands before it.
constexpr char kShield = '\x01';

StringList unshielded(StringList words) {
    for (std::string& word : words) word.erase(0, word.starts_with(kShield) ? 1 : 0);
    return words;
}

std::string listCommands() {
    std::string text = "Commands, which need no display (each has --help):\n";
    for (const Command& command : namedCommands())
        text += formatted("  {:<10}{}\n", command.name, command.help);
    return text;
}

void declare(CLI::App& parser, const Option& option) {
    const std::string flag =
        option.alias.empty() ? option.flag : formatted("{},{}", option.flag, option.alias);
    const std::string help(option.help);
    CLI::Option* declared = option.kind == Parameter::Kind::Switch
                                ? parser.add_flag(flag)->description(help)
                                : parser.add_option(flag)->description(help);
    declared->group(std::string(option.group));
    if (option.kind == Parameter::Kind::Switch) return;
    declared->option_text(std::string(option.placeholder) +
                          (option.kind == Parameter::Kind::List ? " ..." : ""));
    const bool isList = option.kind == Parameter::Kind::List;
    const bool mayBeBare = option.placeholder.starts_with('[') &&
                           (!isList || option.placeholder.find(']') + 1 == option.placeholder.size());
    if (option.continuesWith) {
        declared->take_all();
    } else if (isList) {
        declared->expected(mayBeBare ? 0 : 1, -1)->allow_extra_args()->take_all();
    } else if (mayBeBare) {
        declared->expected(0, 1);
    }
}

// Repeats the flag of such a list before each further word of it.
StringList withFlagsRepeated(const StringList& arguments, const std::vector<Option>& options) {
    StringList spelled;
    const Option* open = nullptr;
    for (const std::string& argument : arguments) {
        const bool isFirstWord = open && spelled.back() == open->flag;
        if (open && !isFirstWord && !open->continuesWith(argument)) open = nullptr;
        if (open && !isFirstWord) spelled.push_back(open->flag);
        spelled.push_back(argument);
        const auto named = std::ranges::find(options, argument, &Option::flag);
        if (named != options.end()) open = named->continuesWith ? &*named : nullptr;
    }
    return spelled;
}

Arguments takeTheRest(StringList& arguments, const std::vector<Option>& options) {
    const auto greedy = std::ranges::find_if(options, &Option::takesTheRest);
    const auto flag = greedy == options.end() ? arguments.end() : std::ranges::find(arguments, greedy->flag);
    if (flag == arguments.end()) return {};
    const StringList rest(flag + 1, arguments.end());
    arguments.erase(flag, arguments.end());
    return {{greedy->flag, rest}};
}

// CLI11 would list the leftovers in an order of its own, and offer no alternative.
void rejectLeftovers(const CLI::App& parser, const std::vector<Option>& options) {
    if (parser.remaining_size() == 0) return;
    const std::string word = unshielded(parser.remaining()).front();
    std::vector<std::string_view> flags;
    flags.reserve(options.size());
    for (const Option& option : options) flags.push_back(option.flag);
    if (word.starts_with('-')) fail("There is no option {}.{}", quote(word), suggestNearest(word, flags));
    fail("The argument {} is one too many.", quote(word));
}

std::string modelHelp(const Command& command) {
    if (!command.foreignModel.empty()) return std::string(command.foreignModel);
    if (command.modelCount == 2 && command.writesOutput) return "The first model, and then the second";
    if (command.modelCount == 2) return "The reference, and then the model to hold against it";
    return "An .onnx or .onnxtxt file, or a test case's folder";
}

int parseAndRun(const Command& command, std::vector<std::string> arguments, Workers& workers) {
    const bool isWindow = command.name.empty();
    CLI::App parser{std::string(command.help), std::string(trim(formatted("onnx-scalpel {}", command.name)))};
    parser.allow_extras();
    parser.get_formatter()->column_width(40);
    parser.get_formatter()->enable_footer_formatting(false);
    std::vector<std::string> models;
    CLI::Option* positional = parser.add_option("MODEL", models, modelHelp(command))->option_text(" ");
    if (isWindow) {
        parser.set_version_flag("--version", "onnx-scalpel " SCALPEL_VERSION);
        parser.footer(listCommands());
    } else {
        positional->required()->expected(command.modelCount)->allow_extra_args(false);
    }
    std::string output;
    if (command.writesOutput)
        parser.add_option("-o,--output", output, "The file to write")->option_text("OUT")->required();
    const std::vector<Option> options = allOptions(command);
    for (const Option& option : options) declare(parser, option);

    const Arguments rest = takeTheRest(arguments, options);
    try {
        arguments = withFlagsRepeated(arguments, options);
        for (std::string& argument : arguments) {
            if (argument.starts_with('[')) argument.insert(0, 1, kShield);
        }
        std::ranges::reverse(arguments);
        parser.parse(arguments);
    } catch (const CLI::Success& request) {
        return parser.exit(request);
    } catch (const CLI::ParseError& error) {
        fail("{}. See {} --help.", printable(error.what()), parser.get_name());
    }
    rejectLeftovers(parser, options);

    models = unshielded(models);
    Invocation invocation{{models.begin(), models.end()}, rest, workers};
    invocation.options.set("--output", unshielded({output}));
    for (const Option& option : options) {
        const CLI::Option* parsed = parser.get_option(std::string(option.flag));
        if (parsed->count() == 0) continue;
        StringList words = unshielded(parsed->results());
        const bool isBareList = option.kind == Parameter::Kind::List && parsed->get_expected_min() == 0;
        if (isBareList) std::erase(words, "");
        invocation.options.set(option.flag, option.kind == Parameter::Kind::Switch ? StringList() : words);
    }
    if (command.writesOutput && output.empty()) fail("The name after -o is empty.");
    invocation.loadExtensions();
    return command.run(invocation);
}

// A bare word that is no file was meant as a command, not as a model to show.
void rejectUnknownCommand(const std::string& word) {
    if (word.find_first_of("./") != std::string::npos || word.starts_with('-') || stampOf(word)) return;
    const StringList names = commandNames();
    fail("{} is neither a command nor a file.{}\n{}", quote(word),
         suggestNearest(word, std::vector<std::string_view>(names.begin(), names.end())),
         trim(listCommands()));
}

}  // namespace

int runCommandLine(std::vector<std::string> arguments, Workers& workers) {
    const Result<int> status = attempt([&] {
        if (arguments.empty()) return parseAndRun(windowCommand(), {}, workers);
        for (const Command& command : namedCommands()) {
            if (command.name == arguments.front())
                return parseAndRun(command, {arguments.begin() + 1, arguments.end()}, workers);
        }
        rejectUnknownCommand(arguments.front());
        return parseAndRun(windowCommand(), arguments, workers);
    });
    if (!status) std::cerr << "error: " << status.error().message << '\n';
    if (!std::cout.flush()) std::cerr << "error: Cannot write to standard output.\n";
    if (!status && status.error().kind == ErrorKind::Unmet) return 1;
    return std::cout ? status.value_or(kBadInput) : kBadInput;
}

}  // namespace scalpel

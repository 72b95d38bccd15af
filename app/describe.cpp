#include "app/describe.h"

#include <absl/strings/str_replace.h>

#include "app/command.h"
#include "app/edit_flags.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

std::vector<Option> flagsOf(const Command& command) {
    std::vector<Option> options;
    for (const Option& option : allOptions(command)) {
        options.push_back(option);
        if (!option.alias.empty()) options.emplace_back(option).flag = option.alias;
    }
    if (command.writesOutput)
        options.insert(options.begin(),
                       {"--output", Parameter::Kind::Word, "OUT", "Where to write; -o for short"});
    return options;
}

std::string roff(std::string_view text) {
    return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}});
}

std::string manualSection(const Command& command) {
    std::string text = formatted("{}\n", roff(command.help));
    for (const Option& option : flagsOf(command))
        text += formatted(".TP\n\\fB{}\\fR \\fI{}\\fR{}\n{}\n", roff(option.flag), roff(option.placeholder),
                          option.kind == Parameter::Kind::List ? " ..." : "", roff(option.help));
    return text;
}

std::string manualPage() {
    std::string text = R"(.TH ONNX\-SCALPEL 1 "" "onnx-scalpel )" SCALPEL_VERSION R"("
.SH NAME
onnx\-scalpel \- surgery on ONNX graphs
.SH SYNOPSIS
\fBonnx\-scalpel\fR [\fIMODEL\fR ...] [\fIflags\fR]
.br
\fBonnx\-scalpel\fR \fICOMMAND MODEL\fR [\fIflags\fR]
.SH DESCRIPTION
)" + manualSection(windowCommand()) +
                       ".SH COMMANDS\nNone of them needs a display.\n";
    for (const Command& command : namedCommands())
        text += formatted(".SS {}\n{}", roff(command.name), manualSection(command));
    return text + R"(.SH EXIT STATUS
0 when done, 1 when the answer is no, and 2 for bad usage, bad input or a failed edit, with nothing written.
.SH SEE ALSO
The manual in share/doc/onnx\-scalpel.
)";
}

// A shell's case statement that puts the flags of a command into the array `choices`.
std::string choicesByCommand(std::string_view commandWord) {
    const auto flags = [](const Command& command) {
        std::string words = "--help";
        for (const Option& option : flagsOf(command)) words += formatted(" {}", option.flag);
        return words;
    };
    std::string text = formatted("    case {} in\n", commandWord);
    for (const Command& command : namedCommands())
        text += formatted("        {}) choices=({}) ;;\n", command.name, flags(command));
    return text + formatted("        *) choices=({} --version) ;;\n    esac\n", flags(windowCommand()));
}

std::string bashCompletion() {
    return formatted(R"(_onnx_scalpel() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} choices
{}    if [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${{choices[*]}}" -- "$word")
    elif ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "{}" -- "$word"; compgen -f -- "$word")
    fi
}}
complete -o default -o filenames -F _onnx_scalpel onnx-scalpel
)",
                     choicesByCommand("${COMP_WORDS[1]}"), join(commandNames(), " "));
}

std::string zshCompletion() {
    return formatted(R"(#compdef onnx-scalpel
    local -a choices
{}    if [[ $PREFIX == -* ]]; then
        compadd -a choices
    else
        ((CURRENT == 2)) && compadd {}
        _files
    fi
)",
                     choicesByCommand("$words[2]"), join(commandNames(), " "));
}

std::string fishCompletion() {
    std::string text;
    const auto add = [&](std::string_view condition, std::string_view what, std::string_view help) {
        text += formatted("complete -c onnx-scalpel -n '{}' {} -d '{}'\n", condition, what,
                          absl::StrReplaceAll(help, {{"\\", "\\\\"}, {"'", "\\'"}}));
    };
    for (const Option& option : flagsOf(windowCommand()))
        add("__fish_use_subcommand", formatted("-l {}", option.flag.substr(2)), option.help);
    for (const Command& command : namedCommands()) {
        add("__fish_use_subcommand", formatted("-a {}", command.name), command.help);
        for (const Option& option : flagsOf(command))
            add(formatted("__fish_seen_subcommand_from {}", command.name),
                formatted("-l {}", option.flag.substr(2)), option.help);
    }
    return text;
}

}  // namespace

std::string describeCommandLine(std::string_view form) {
    if (form == "man") return manualPage();
    if (form == "bash") return bashCompletion();
    if (form == "zsh") return zshCompletion();
    if (form == "fish") return fishCompletion();
    if (form == "edits") return describeEdits();
    fail("--describe takes man, bash, zsh, fish or edits, not {}.", quote(form));
}

}  // namespace scalpel

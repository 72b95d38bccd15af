#pragma once

#include "core/edit/edit.h"
#include "core/io/external_data.h"

namespace scalpel {

// What a command gets from the command line. Options are known by their long flag.
struct Invocation {
    std::vector<Path> models;
    Arguments options;
    Workers& workers;

    bool has(std::string_view flag) const { return options.has(flag); }
    std::string word(std::string_view flag) const { return options.word(flag); }
    int64_t integer(std::string_view flag, int64_t fallback, int64_t lowest) const;
    ExternalDataOptions externalData() const;
    std::optional<bool> wantsDarkTheme() const;
    void loadExtensions() const;

    // With the load's warnings printed. A test case's folder stands for its model.
    SnapshotPtr load(size_t position = 0) const;
};

struct Option {
    std::string flag;
    Parameter::Kind kind = Parameter::Kind::Switch;
    std::string_view placeholder;
    std::string_view help;
    std::string_view group = "Options";
    std::string_view alias;
    // For a list that a model may follow: whether a further word still belongs to it.
    bool (*continuesWith)(std::string_view word) = nullptr;
    bool takesTheRest = false;  // Of the command line, whatever that looks like.
};

// A command throws Failure for exit status 2.
struct Command {
    std::string_view name;  // Empty for the window.
    std::string_view help;
    std::vector<Option> options;
    int modelCount = 1;
    std::string_view foreignModel;  // What the command reads, if that is not ONNX.
    bool writesOutput = false;      // And so requires -o.
    int (*run)(const Invocation&) = nullptr;
};

Command windowCommand();
Command infoCommand();
Command boundsCommand();
Command editCommand();
Command extractCommand();
Command mergeCommand();
Command findCommand();
Command renderCommand();
Command checkCommand();
Command reduceCommand();
Command runCommand();
Command compareCommand();
Command profileCommand();
Command diffCommand();
Command testCaseCommand();
Command tfOpsCommand();
Command importCommand();

// All but the window.
std::vector<Command> namedCommands();
StringList commandNames();

// Its own, and those for loading a model.
std::vector<Option> allOptions(const Command& command);

// Parses the arguments after the program's name and runs the command. Returns the exit status.
int runCommandLine(std::vector<std::string> arguments, Workers& workers);

void printReport(const Report& report);

}  // namespace scalpel

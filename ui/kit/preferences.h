#pragma once

#include <QStringList>

#include "ui/kit/theme.h"

// What the program remembers between runs. Users keep these, so a key must never change its meaning.

namespace scalpel {

struct ViewPreferences {
    DisplayOptions display;
    bool showsMinimap = true;
    ThemeChoice theme = ThemeChoice::System;
};

ViewPreferences loadViewPreferences();
void storeViewPreferences(const ViewPreferences& preferences);

// Where the user has put the window and its dividers. Empty if they never have.
QByteArray storedArrangement(const QString& part);
void storeArrangement(const QString& part, const QByteArray& state);

QString storedTarget();  // As loadTarget() takes it.
void storeTarget(const QString& choice);

// Empty if the user has chosen none. A target without one of its own gets the last that was chosen.
QString compilerPython(const QString& target);
void storeCompilerPython(const QString& target, const QString& program);

// The two frameworks seldom share an interpreter.
QString importPython(bool isOneFlow);
void storeImportPython(bool isOneFlow, const QString& program);

QStringList recentFiles();  // The newest first, and only those that still exist.
void addRecentFile(const Path& path);
void clearRecentFiles();

}  // namespace scalpel

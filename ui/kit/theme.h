#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>

#include "core/display/diagram.h"

namespace scalpel {

struct Theme {
    bool isDark = false;
    QColor window;
    QColor panel;
    QColor canvas;
    QColor card;
    QColor border;
    QColor text;
    QColor faintText;
    QColor wire;
    QColor accent;
    QColor onAccent;
    QColor warning;
    QColor danger;
    QColor success;

    QColor hueOf(Family family) const;
    QColor colourOfHeat(double heat) const;  // From cool at 0 to hot at 1.
    // A pale ground for text in that colour.
    QColor wash(const QColor& colour, float strength = 0.16F) const;
};

enum class ThemeChoice : uint8_t { System, Light, Dark };

const Theme& lightTheme();
const Theme& darkTheme();

// The one that the application's palette was made from.
const Theme& currentTheme();

void applyTheme(ThemeChoice choice);

QFont interfaceFont();
QFont graphFont(TextRole role);

// Any thread may use the result, but only one at a time.
MeasureText graphTextMeasure();

// A line icon from the resources. It takes its colour from the theme each time it is drawn.
QIcon themedIcon(const QString& name, QColor Theme::* colour = &Theme::text);

}  // namespace scalpel

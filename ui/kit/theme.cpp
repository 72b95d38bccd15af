#include "ui/kit/theme.h"

#include <QApplication>
#include <QFontMetricsF>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QStyleHints>
#include <QSvgRenderer>

#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

class ThemedIconEngine final : public QIconEngine {
public:
    ThemedIconEngine(QString name, QColor Theme::* colour) : name_(std::move(name)), colour_(colour) {}

    QIconEngine* clone() const override { return new ThemedIconEngine(*this); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const Theme& theme = currentTheme();
        const QString colour =
            (mode == QIcon::Disabled ? theme.wash(theme.text, 0.3F) : theme.*colour_).name();
        const QString key = QString("%1 %2 %3 %4").arg(name_, colour).arg(size.width()).arg(size.height());
        QPixmap pixmap;
        if (QPixmapCache::find(key, &pixmap)) return pixmap;
        pixmap = QPixmap(size);
        pixmap.fill(Qt::transparent);
        QPainter painter(&pixmap);
        QSvgRenderer(readResource(":/icons/" + name_ + ".svg").replace("currentColor", colour.toLatin1()))
            .render(&painter, pixmap.rect());
        painter.end();
        QPixmapCache::insert(key, pixmap);
        return pixmap;
    }

private:
    QString name_;
    QColor Theme::* colour_;
};

QPalette paletteOf(const Theme& theme) {
    QPalette palette(theme.window);
    for (const auto role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.wash(theme.text, 0.4F));
    }
    palette.setColor(QPalette::Base, theme.panel);
    palette.setColor(QPalette::AlternateBase, theme.window);
    palette.setColor(QPalette::Button, theme.card);
    palette.setColor(QPalette::ToolTipBase, theme.card);
    palette.setColor(QPalette::PlaceholderText, theme.faintText);
    palette.setColor(QPalette::Highlight, theme.wash(theme.accent, 0.24F));
    palette.setColor(QPalette::HighlightedText, theme.text);
    palette.setColor(QPalette::Accent, theme.accent);
    palette.setColor(QPalette::Link, theme.accent);
    return palette;
}

QString styleSheetOf(const Theme& theme) {
    QString sheet = QString::fromUtf8(readResource(":/style.qss"));
    const std::vector<std::pair<const char*, QColor>> colours = {
        {"@window", theme.window},
        {"@panel", theme.panel},
        {"@card", theme.card},
        {"@border", theme.border},
        {"@text", theme.text},
        {"@faint", theme.faintText},
        {"@onAccent", theme.onAccent},
        {"@hover", theme.wash(theme.text, 0.1F)},
        {"@handle", theme.wash(theme.text, 0.3F)},
        {"@selected", theme.wash(theme.accent, 0.2F)},
        {"@accent", theme.accent},
        {"@alarm", theme.danger},
        {"@warningWash", theme.wash(theme.warning)},
        {"@checked", lightTheme().accent},  // Under a white tick in both themes.
        {"@dangerWash", theme.wash(theme.danger)}};
    for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
    return sheet;
}

}  // namespace

QColor Theme::hueOf(Family family) const {
    constexpr std::array<QRgb, 10> kHues = {0x7d8698, 0x3b7be8, 0xe5604d, 0x2f9e63, 0x14a0a6,
                                            0xb08a4a, 0x8a63d8, 0xd8569b, 0x86a020, 0xe0821c};
    return kHues.at(static_cast<size_t>(family));
}

QColor Theme::colourOfHeat(double heat) const {
    const QColor from = heat < 0.5 ? wire : warning;
    const QColor to = heat < 0.5 ? warning : danger;
    const auto share = static_cast<float>(heat < 0.5 ? 2 * heat : 2 * heat - 1);
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), share),
                            std::lerp(from.greenF(), to.greenF(), share),
                            std::lerp(from.blueF(), to.blueF(), share));
}

QColor Theme::wash(const QColor& colour, float strength) const {
    return QColor::fromRgbF(std::lerp(card.redF(), colour.redF(), strength),
                            std::lerp(card.greenF(), colour.greenF(), strength),
                            std::lerp(card.blueF(), colour.blueF(), strength));
}

const Theme& lightTheme() {
    static const Theme kTheme{false,    0xf3f4f6, 0xffffff, 0xf9fafb, 0xffffff, 0xdcdfe5, 0x1c2230,
                              0x646d7e, 0x8e97a8, 0x2563eb, 0xffffff, 0xb45309, 0xd02f2f, 0x15803d};
    return kTheme;
}

const Theme& darkTheme() {
    static const Theme kTheme{true,     0x1b1e24, 0x20242b, 0x15171c, 0x262a33, 0x363c48, 0xe4e7ec,
                              0x98a1b2, 0x687284, 0x6ea2ff, 0x10141c, 0xf2b04c, 0xf77979, 0x5bcf8a};
    return kTheme;
}

const Theme& currentTheme() {
    return QGuiApplication::palette().color(QPalette::Window).lightness() < 128 ? darkTheme() : lightTheme();
}

void applyTheme(ThemeChoice choice) {
    const bool systemIsDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    const Theme& theme = choice == ThemeChoice::Dark || (choice == ThemeChoice::System && systemIsDark)
                             ? darkTheme()
                             : lightTheme();
    QApplication::setPalette(paletteOf(theme));
    qApp->setStyleSheet(styleSheetOf(theme));
}

QFont interfaceFont() {
    QFont font("Inter");
    font.setStyleHint(QFont::SansSerif);
    font.setPixelSize(13);
    return font;
}

QFont graphFont(TextRole role) {
    QFont font = interfaceFont();
    font.setPixelSize(role == TextRole::Title ? 12 : role == TextRole::Row ? 11 : 10);
    font.setWeight(role == TextRole::Title ? QFont::DemiBold : QFont::Normal);
    // Text must keep its width at every zoom, and be the sum of its characters.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setKerning(false);
    font.setStyleStrategy(
        static_cast<QFont::StyleStrategy>(QFont::NoSubpixelAntialias | QFont::PreferNoShaping));
    return font;
}

MeasureText graphTextMeasure() {
    // A thread's first use of a font takes a millisecond, so what one drawing learns serves the later ones.
    using Key = std::pair<TextRole, std::string>;
    const auto advanceOf = [](const Key& key) {
        static std::mutex mutex;
        static std::map<Key, double> known;
        const std::scoped_lock lock(mutex);
        const auto [entry, isNew] = known.try_emplace(key);
        if (isNew) entry->second = QFontMetricsF(graphFont(key.first)).horizontalAdvance(toQt(key.second));
        return entry->second;
    };
    struct Advances {
        std::array<std::optional<double>, 128> ascii;
        std::map<std::string, std::optional<double>, std::less<>> others;
    };
    return [advanceOf, byRole = std::make_shared<std::array<Advances, 3>>()](std::string_view text,
                                                                             TextRole role) {
        Advances& advances = byRole->at(static_cast<size_t>(role));
        double width = 0;
        while (!text.empty()) {
            const auto lead = static_cast<uint8_t>(text[0]);
            const std::string_view character = text.substr(0, std::max(1, std::countl_one(lead)));
            std::optional<double>& advance =
                lead < 128 ? advances.ascii[lead] : advances.others[std::string(character)];
            if (!advance) advance = advanceOf({role, std::string(character)});
            width += *advance;
            text.remove_prefix(character.size());
        }
        return width;
    };
}

QIcon themedIcon(const QString& name, QColor Theme::* colour) {
    return QIcon(new ThemedIconEngine(name, colour));
}

}  // namespace scalpel

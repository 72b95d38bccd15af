#include "ui/canvas/export.h"

#include <QBuffer>
#include <QImage>
#include <QPdfWriter>
#include <QSvgGenerator>

#include "core/base/text.h"
#include "ui/canvas/painter.h"

namespace scalpel {
namespace {

constexpr double kLongestImageSide = 32'000;
constexpr double kMostImagePixels = 64e6;
constexpr double kLongestPageSide = 14'400;  // The most that PDF readers take, in points.

void paintArea(QPainter& painter, const Picture& picture, const QRectF& area, double scale, double detail,
               const Theme& theme) {
    painter.save();
    painter.scale(scale, scale);
    painter.translate(-area.topLeft());
    painter.fillRect(area, theme.canvas);
    paintPicture(painter, picture, area, detail, theme);
    painter.restore();
}

// Above 1, so that no line is a hairline, which a vector file would keep thin at every zoom.
constexpr double kFullDetail = 2;

void writeSvg(QBuffer& out, const Picture& picture, const QRectF& bounds, const Theme& theme) {
    QSvgGenerator svg;
    svg.setOutputDevice(&out);
    svg.setSize(bounds.size().toSize());
    svg.setViewBox(bounds);
    svg.setResolution(96);
    svg.setTitle("ONNX graph");
    svg.setDescription("Drawn by Scalpel");
    QPainter painter(&svg);
    paintArea(painter, picture, bounds, 1, kFullDetail, theme);
    painter.end();
    // Qt names one family, and a viewer that lacks it would fall back to a serif.
    out.buffer().replace(R"(font-family="Inter")", R"(font-family="Inter, Helvetica, Arial, sans-serif")");
}

void writePng(QBuffer& out, const Picture& picture, const QRectF& bounds, const Theme& theme,
              Report& report) {
    const double scale = std::min({2.0, kLongestImageSide / std::max(bounds.width(), bounds.height()),
                                   std::sqrt(kMostImagePixels / (bounds.width() * bounds.height()))});
    if (scale < 1) {
        report.warnings.push_back(formatted(
            "The graph is too large for a PNG, and is drawn at {:.0f}%. SVG and PDF keep every detail.",
            100 * scale));
    }
    QImage image((bounds.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    if (image.isNull()) throw std::bad_alloc();
    image.fill(theme.canvas);
    QPainter painter(&image);
    paintArea(painter, picture, bounds, scale, scale, theme);
    painter.end();
    image.save(&out, "PNG");
}

void writePdf(QBuffer& out, const Picture& picture, const QRectF& bounds, const Theme& theme) {
    const double scale = std::min(1.0, kLongestPageSide / bounds.width());
    const auto pages = static_cast<int>(std::ceil(bounds.height() * scale / kLongestPageSide));
    const QSizeF page(bounds.width(), std::ceil(bounds.height() / pages));
    QPdfWriter pdf(&out);
    pdf.setCreator("Scalpel");
    pdf.setResolution(72);
    pdf.setPageSize(QPageSize(page * scale, QPageSize::Point, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({0, 0, 0, 0});
    QPainter painter(&pdf);
    for (int number = 0; number < pages; ++number) {
        if (number > 0) pdf.newPage();
        paintArea(painter, picture, {QPointF(0, number * page.height()), page}, scale, kFullDetail, theme);
    }
}

}  // namespace

Report exportPicture(const Picture& picture, const Path& path, const Theme& theme) {
    const std::string ending = lowercase(path.extension().string());
    const QRectF bounds = toQt(picture.geometry().bounds);
    Report report;
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (ending == ".svg") {
        writeSvg(buffer, picture, bounds, theme);
    } else if (ending == ".png") {
        writePng(buffer, picture, bounds, theme, report);
    } else if (ending == ".pdf") {
        writePdf(buffer, picture, bounds, theme);
    } else {
        fail("Cannot export to {}: the name must end in .svg, .png or .pdf.", quote(path.string()));
    }
    writeWholeFile(path, {buffer.data().constData(), static_cast<size_t>(buffer.size())});
    report.notes.push_back(formatted("Exported {}.", quote(path.string())));
    return report;
}

}  // namespace scalpel

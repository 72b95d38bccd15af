#include "ui/dialogs/values_dialog.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QListWidget>
#include <QPushButton>
#include <QTabWidget>

#include "ui/dialogs/weight_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/tensor_view.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr int64_t kMostChannels = 256;
constexpr int kSide = 112;

struct Planes {
    int64_t channels;
    int64_t height;
    int64_t width;
    bool areInterleaved;
};

// Those of the first sample.
std::optional<Planes> planesOf(const Tensor& tensor) {
    if (tensor.dims.size() < 3 || tensor.dims.size() > 4 || !tensor.data || elementCount(tensor.dims) == 0)
        return std::nullopt;
    const auto dims = std::span(tensor.dims).last(3);
    const bool channelsLast = dims[0] > 4 && (dims[2] <= 4 || (dims[0] == dims[1] && dims[1] != dims[2]));
    const Planes planes =
        channelsLast ? Planes{dims[2], dims[0], dims[1], true} : Planes{dims[0], dims[1], dims[2], false};
    return std::min(planes.height, planes.width) > 1 ? std::optional(planes) : std::nullopt;
}

// Each channel from its own minimum, in black, to its maximum. NaN and infinity are red.
QList<QImage> drawChannels(const Tensor& tensor, const Planes& planes, const Progress& progress) {
    const NumberReader reader(tensor);
    const QSize size = QSize(static_cast<int>(planes.width), static_cast<int>(planes.height))
                           .scaled(kSide, kSide, Qt::KeepAspectRatio)
                           .expandedTo({8, 8});
    const int64_t stride = planes.areInterleaved ? planes.channels : 1;
    QList<QImage> images;
    for (int64_t channel = 0; channel < std::min(planes.channels, kMostChannels); ++channel) {
        progress.throwIfCancelled();
        std::vector<double> values;
        std::vector<Number> row;
        for (int64_t y = 0, rowRead = -1; y < size.height(); ++y) {
            const int64_t source = y * planes.height / size.height();
            const int64_t first = planes.areInterleaved ? source * planes.width * stride + channel
                                                        : (channel * planes.height + source) * planes.width;
            if (std::exchange(rowRead, source) != source) row = reader.read(first, planes.width * stride);
            for (int64_t x = 0; x < size.width(); ++x)
                values.push_back(static_cast<double>(row.at(x * planes.width / size.width() * stride)));
        }
        double low = INFINITY;
        double high = -INFINITY;
        for (const double value : values) {
            if (std::isfinite(value))
                std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
        }
        QImage& image = images.emplace_back(size, QImage::Format_RGB32);
        for (int i = 0; i < std::ssize(values); ++i) {
            const int grey = std::isfinite(values[i]) && high > low
                                 ? static_cast<int>(255 * (values[i] - low) / (high - low))
                                 : 0;
            image.setPixel(i % size.width(), i / size.width(),
                           std::isfinite(values[i]) ? qRgb(grey, grey, grey) : qRgb(230, 40, 40));
        }
    }
    return images;
}

QWidget* channelView(const TensorPtr& tensor, const Planes& planes) {
    auto* list = new QListWidget;
    list->setAccessibleName(QObject::tr("Channels"));
    list->setViewMode(QListView::IconMode);
    list->setMovement(QListView::Static);
    list->setResizeMode(QListView::Adjust);
    list->setSelectionMode(QAbstractItemView::NoSelection);
    list->setIconSize({kSide, kSide});
    (new Job(list))
        ->start(
            {}, [=](const Progress& progress) { return drawChannels(*tensor, planes, progress); },
            [=](const Result<QList<QImage>>& images) {
                if (!images) return list->addItem(toQt(images.error().message));
                for (const QImage& image : *images)
                    list->addItem(
                        new QListWidgetItem(QPixmap::fromImage(image), QString::number(list->count())));
                if (planes.channels > kMostChannels)
                    list->addItem(QObject::tr("and %1 more").arg(planes.channels - kMostChannels));
            });
    return list;
}

}  // namespace

void showValues(Document& document, const TensorPtr& tensor, const QString& name, QWidget* parent) {
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(dialog, QObject::tr("Values"),
                                     QObject::tr("%1 was %2.").arg(name, toQt(toString(tensor->type()))),
                                     QObject::tr("Close"));
    auto* tabs = new QTabWidget;
    tabs->setTabBarAutoHide(true);
    auto* values = new TensorView(tensor, false);
    values->setContentsMargins(0, 10, 0, 0);
    tabs->addTab(values, QObject::tr("Values"));
    if (const auto planes = planesOf(*tensor))
        tabs->addTab(channelView(tensor, *planes), QObject::tr("Channels"));
    tabs->setMinimumHeight(500);
    dialog.setMinimumWidth(820);
    form->addRow(tabs);
    auto* buttons = dialog.findChild<QDialogButtonBox*>();
    buttons->button(QDialogButtonBox::Cancel)->hide();
    QObject::connect(buttons->addButton(QObject::tr("&Export…"), QDialogButtonBox::ResetRole),
                     &QPushButton::clicked, &dialog,
                     [&] { exportTensor(document, tensor, name.toStdString(), &dialog); });
    runUntilValid(dialog, *form, [] {});
}

}  // namespace scalpel

#include "ui/kit/tensor_view.h"

#include <algorithm>
#include <cmath>

#include <QBoxLayout>
#include <QHeaderView>
#include <QPainter>
#include <QSpinBox>
#include <QTableView>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/model/statistics.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr size_t kBins = 96;

class Histogram final : public QWidget {
public:
    Histogram() {
        setFixedHeight(96);
        setAccessibleName(tr("Histogram"));
        setToolTip(tr("A bar's height is the square root of its count."));
    }

    void setCounts(std::vector<uint64_t> counts, const Statistics& statistics) {
        counts_ = std::move(counts);
        statistics_ = statistics;
        setVisible(!counts_.empty());
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        if (counts_.empty()) return;
        QPainter painter(this);
        const double floor = height() - 18;
        const double step = width() / static_cast<double>(counts_.size());
        const auto tallest = static_cast<double>(std::ranges::max(counts_));
        for (size_t bin = 0; bin < counts_.size(); ++bin) {
            // One outlier must still show, and the zeros after a Relu must not flatten the rest.
            const double tall =
                counts_[bin] == 0
                    ? 0
                    : std::max(2.0, floor * std::sqrt(static_cast<double>(counts_[bin]) / tallest));
            const double left = std::round(step * static_cast<double>(bin));
            painter.fillRect(
                QRectF(left, floor - tall, std::round(step * static_cast<double>(bin + 1)) - left - 1, tall),
                currentTheme().accent);
        }
        painter.setPen(currentTheme().faintText);
        painter.drawText(rect(), Qt::AlignLeft | Qt::AlignBottom, toQt(roughly(statistics_.minimum)));
        painter.drawText(rect(), Qt::AlignRight | Qt::AlignBottom, toQt(roughly(statistics_.maximum)));
    }

private:
    std::vector<uint64_t> counts_;
    Statistics statistics_;
};

}  // namespace

TensorView::TensorView(const TensorPtr& tensor, bool isEditable, QWidget* parent)
    : QWidget(parent), values_(new ValueTable(tensor, isEditable, this)) {
    QLabel* summary = wrappingLabel(tr("Reading the values…"));
    summary->setAccessibleName(tr("Statistics"));
    auto* histogram = new Histogram;
    auto* table = new QTableView;
    table->setAccessibleName(tr("Values"));
    table->setModel(values_);
    table->setTabKeyNavigation(false);
    table->verticalHeader()->setDefaultSectionSize(24);
    table->horizontalHeader()->setDefaultSectionSize(112);
    setFocusProxy(table);

    QLabel* message = plainLabel({}, "faint");
    connect(values_, &ValueTable::failed, message, &QLabel::setText);
    auto* page = new QSpinBox;
    page->setAccessibleName(tr("Page"));
    page->setRange(1, values_->pageCount());
    page->setPrefix(tr("Page "));
    page->setSuffix(tr(" of %1").arg(values_->pageCount()));
    connect(page, &QSpinBox::valueChanged, this, [this](int number) { values_->showPage(number - 1); });
    values_->showPage(0);

    auto* footer = new QHBoxLayout;
    footer->addWidget(message, 1);
    footer->addWidget(page);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(summary);
    layout->addWidget(histogram);
    layout->addWidget(table, 1);
    layout->addLayout(footer);
    page->setVisible(values_->pageCount() > 1);

    const auto work = [tensor](const Progress& progress) {
        const Statistics statistics = statisticsOf(*tensor, progress);
        return std::pair(statistics, histogramOf(*tensor, statistics, kBins, progress));
    };
    job_.start({}, work, [=](const auto& result) {
        if (!result) return summary->setText(toQt(result.error().message));
        summary->setText(toQt(tensor->element == ElementType::String
                                  ? counted(tensor->strings.size(), "string")
                                  : summarise(result->first)));
        histogram->setCounts(result->second, result->first);
    });
}

}  // namespace scalpel

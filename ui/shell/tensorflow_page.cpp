#include "ui/shell/tensorflow_page.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QHeaderView>
#include <QPushButton>
#include <QSpinBox>
#include <QTreeWidget>

#include "core/base/text.h"
#include "ui/kit/built_in.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr int kWidest = 760;

}  // namespace

TensorFlowPage::TensorFlowPage(Path path, QWidget* parent)
    : QWidget(parent),
      path_(std::move(path)),
      heading_(wrappingLabel(tr("Reading…"), "title")),
      summary_(wrappingLabel({})),
      opset_(new QSpinBox),
      list_(new QTreeWidget) {
    setRole(this, "panel");
    summary_->setAccessibleName(tr("Verdict"));
    opset_->setAccessibleName(tr("Opset"));
    opset_->setPrefix(tr("Opset "));
    opset_->setRange(1, 99);
    opset_->setValue(kDefaultTfCheckOpset);
    connect(opset_, &QSpinBox::valueChanged, this, &TensorFlowPage::fill);
    auto* table = new QPushButton(tr("Another table…"));
    connect(table, &QPushButton::clicked, this, [this] {
        const QString file =
            QFileDialog::getOpenFileName(this, tr("A table of operators"), {}, tr("Tables (*.json)"));
        if (!file.isEmpty()) read(toPath(file));
    });
    auto* convert = new QPushButton(tr("Import as ONNX…"));
    convert->setDefault(true);
    connect(convert, &QPushButton::clicked, this, [this] {
        emit importRequested(static_cast<int>(
            std::max<int64_t>(opset_->value(), lowestSufficientOpset(operators_).value_or(0))));
    });
    list_->setAccessibleName(tr("Operators"));
    list_->setHeaderLabels({tr("Operator"), tr("Nodes"), tr("Conversion")});
    list_->setRootIsDecorated(false);
    list_->setColumnWidth(0, 300);

    auto* controls = new QHBoxLayout;
    controls->addWidget(opset_);
    controls->addWidget(table);
    controls->addStretch();
    controls->addWidget(convert);
    auto* column = new QWidget;
    column->setMaximumWidth(kWidest);
    auto* rows = new QVBoxLayout(column);
    rows->setContentsMargins(16, 24, 16, 16);
    rows->setSpacing(12);
    rows->addWidget(heading_);
    rows->addWidget(summary_);
    rows->addLayout(controls);
    rows->addWidget(list_, 1);
    (new QHBoxLayout(this))->addWidget(column);
    setFocusProxy(opset_);
    read({});
}

void TensorFlowPage::deleteWhenIdle() {
    blockSignals(true);
    if (!isReading()) return deleteLater();
    connect(&job_, &Job::stateChanged, this, &TensorFlowPage::deleteWhenIdle, Qt::SingleShotConnection);
}

void TensorFlowPage::read(const Path& table) {
    using Listing = std::pair<std::string, std::vector<TfOperator>>;
    job_.start(
        {},
        [path = path_, table](const Progress&) {
            const TfModel model = readTfModel(path);
            return Listing(formatted("{} with {}", infoOf(model.format).title,
                                     counted(model.functions.size(), "function")),
                           listTfOperators(model, loadTfOpsTable(table)));
        },
        [this, table](const Result<Listing>& listing) {
            if (!listing && table.empty()) return failed(toQt(listing.error().message));
            if (!listing) return showError(this, tr("Cannot use the table"), toQt(listing.error().message));
            heading_->setText(toQt(listing->first));
            operators_ = listing->second;
            fill();
        });
}

void TensorFlowPage::fill() {
    const int opset = opset_->value();
    summary_->setText(toQt(summariseConversion(operators_, opset)) + ' ' +
                      tr("Function calls, and what only saves, restores or holds variables, are ignored."));
    std::vector<TfOperator> sorted = operators_;
    std::ranges::stable_sort(sorted, {}, [&](const TfOperator& entry) {
        return std::pair(!entry.blocks(opset), entry.isIgnored);
    });
    list_->clear();
    for (const TfOperator& entry : sorted) {
        auto* item = new QTreeWidgetItem(list_, {displayName(entry.name), toQt(formatCount(entry.count)),
                                                 toQt(describeStatus(entry, opset))});
        item->setSizeHint(0, {0, 26});
        if (entry.blocks(opset))
            item->setIcon(2, themedIcon("warning", entry.lowestOpset ? &Theme::warning : &Theme::danger));
    }
}

}  // namespace scalpel

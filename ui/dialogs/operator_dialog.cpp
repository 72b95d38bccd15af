#include "ui/dialogs/operator_dialog.h"

#include <algorithm>
#include <utility>

#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QScrollArea>

#include "core/analysis/labels.h"
#include "ui/dialogs/attribute_form.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/node_dialogs.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

class Catalogue : public QWidget {
public:
    Catalogue(PicturePtr picture, ScopeRef scope, StringList inputs, const QString& op)
        : picture_(std::move(picture)),
          scope_(scope),
          givenInputs_(std::move(inputs)),
          known_(listOperators(picture_->index().opsets(scope))) {
        query_->setAccessibleName(tr("Operator"));
        query_->setPlaceholderText(tr("Search, or type my.domain.MyOp"));
        documentation_->setReadOnly(true);
        documentation_->setAccessibleName(tr("Documentation"));
        documentation_->setFocusPolicy(Qt::ClickFocus);
        list_->setFocusPolicy(Qt::NoFocus);
        list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        fields_->setWidgetResizable(true);
        fields_->setFrameShape(QFrame::NoFrame);
        fields_->setFocusPolicy(Qt::NoFocus);
        auto* grid = new QGridLayout(this);
        grid->setContentsMargins({});
        grid->setSpacing(10);
        grid->addWidget(query_, 0, 0);
        grid->addWidget(list_, 1, 0, 2, 1);
        grid->addWidget(fields_, 0, 1, 2, 1);
        grid->addWidget(documentation_, 2, 1);
        grid->setColumnStretch(0, 1);
        grid->setColumnStretch(1, 2);
        grid->setRowStretch(1, 3);
        grid->setRowStretch(2, 2);
        setMinimumSize(800, 460);
        setFocusProxy(query_);
        steerWithArrows(*query_, *list_);
        connect(query_, &QLineEdit::textChanged, this, [this] { search(); });
        connect(list_, &QListWidget::currentRowChanged, this, [this] { showChoice(); });
        query_->setText(op);
        search();
    }

    void complete(Edit& edit) const {
        if (!attributes_)
            fail("Choose an operator. One that ONNX does not have needs a domain, as in my.domain.MyOp.");
        const Node& chosen = found_[list_->currentRow()];
        edit.arguments.set("op", {chosen.op});
        if (!chosen.domain.empty()) edit.arguments.set("domain", {chosen.domain});
        StringList inputs;
        for (const QLineEdit* field : inputs_)
            inputs.push_back(field->text().trimmed().isEmpty() ? "-" : field->text().trimmed().toStdString());
        while (!inputs.empty() && inputs.back() == "-") inputs.pop_back();
        edit.arguments.set("inputs", inputs);
        if (const StringList assignments = attributes_->assignments(); !assignments.empty())
            edit.arguments.set("attributes", assignments);
    }

private:
    void search() {
        const QString query = query_->text().trimmed();
        found_ = known_;
        const auto position = [&](const Node& node) {
            return toQt(qualifiedOp(node)).indexOf(query, 0, Qt::CaseInsensitive);
        };
        std::erase_if(found_, [&](const Node& node) { return position(node) < 0; });
        std::ranges::stable_sort(found_, {}, [&](const Node& node) { return position(node) > 0; });
        const qsizetype dot = query.lastIndexOf('.');
        if (found_.empty() && dot > 0 && dot + 1 < query.size())
            found_.push_back(
                {.op = query.mid(dot + 1).toStdString(), .domain = query.left(dot).toStdString()});
        list_->clear();
        for (const Node& node : found_) list_->addItem(toQt(qualifiedOp(node)));
        list_->setCurrentRow(query.isEmpty() ? -1 : 0);
        if (list_->currentRow() < 0) showChoice();
    }

    void showChoice() {
        auto* page = new QWidget;
        auto* form = new QFormLayout(page);
        form->setContentsMargins(0, 0, 4, 0);
        inputs_.clear();
        attributes_ = nullptr;
        documentation_->clear();
        if (list_->currentRow() >= 0) fillForm(found_[list_->currentRow()], *form);
        fields_->setWidget(page);
        QWidget* previous = query_;
        for (int row = 0; row < form->rowCount(); ++row) {
            QWidget* field = form->itemAt(row, QFormLayout::FieldRole)->widget();
            setTabOrder(std::exchange(previous, field), field);
        }
    }

    void fillForm(const Node& node, QFormLayout& form) {
        const auto info = lookUpOperator(node, picture_->index().opsets(scope_));
        const bool isOpen = info->since == 0 || (!info->inputs.empty() && info->inputs.back().isVariadic);
        const size_t count =
            isOpen ? std::max(givenInputs_.size(), info->inputs.size()) + 2 : info->inputs.size();
        for (size_t slot = 0; slot < count; ++slot) {
            QLineEdit* field = inputs_.emplace_back(tensorField(picture_, scope_));
            if (slot < givenInputs_.size()) field->setText(toQt(givenInputs_[slot]));
            if (slot >= info->inputs.size() || info->inputs[slot].isOptional)
                field->setPlaceholderText(tr("Optional"));
            field->setAccessibleName(tr("Input %1").arg(toQt(info->inputName(slot))));
            form.addRow(field->accessibleName(), field);
        }
        attributes_ = new AttributeForm(node, *info, form);
        documentation_->setPlainText(
            info->since > 0
                ? reflowed(info->doc)
                : tr("A custom operator. Its domain is imported at opset 1, unless the model has it."));
    }

    PicturePtr picture_;
    ScopeRef scope_;
    StringList givenInputs_;
    std::vector<Node> known_;
    std::vector<Node> found_;
    QLineEdit* query_ = new QLineEdit;
    QListWidget* list_ = new QListWidget;
    QScrollArea* fields_ = new QScrollArea;
    QPlainTextEdit* documentation_ = new QPlainTextEdit;
    std::vector<QLineEdit*> inputs_;
    AttributeForm* attributes_ = nullptr;
};

}  // namespace

void chooseOperator(Document& document, Edit edit, ScopeRef scope, const StringList& inputs,
                    const QString& op, QWidget* parent) {
    const EditKind& kind = requireEditKind(edit.id);
    QDialog dialog(parent);
    const QString introduction = QObject::tr("%1. These are the operators of opset %2.")
                                     .arg(toQt(kind.help))
                                     .arg(document.index().standardOpset(scope));
    QFormLayout* form = layOutDialog(dialog, toQt(kind.title), introduction, QObject::tr("Apply"));
    dialog.setMinimumWidth(840);
    auto* catalogue = new Catalogue(document.picture(), scope, inputs, op);
    form->addRow(catalogue);
    runUntilValid(dialog, *form, [&] {
        Edit completed = edit;
        catalogue->complete(completed);
        applyAndWait(document, completed);
    });
}

}  // namespace scalpel

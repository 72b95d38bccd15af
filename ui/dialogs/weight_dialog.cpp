#include "ui/dialogs/weight_dialog.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QPushButton>
#include <QRegularExpression>

#include "core/base/text.h"
#include "core/edit/surgery/weights.h"
#include "core/io/npy.h"
#include "core/model/address.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/file_actions.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/tensor_view.h"
#include "ui/kit/widgets.h"

namespace scalpel {

void exportTensor(Document& document, const TensorPtr& tensor, std::string_view name, QWidget* parent) {
    static const QRegularExpression kUnsafe(R"([^\w-]+)");
    const Path suggestion =
        folderOf(document.file().path()) / toPath(toQt(name).replace(kUnsafe, "_").right(100) + ".npy");
    const auto path = askForTarget(parent, QObject::tr("Export the values"), suggestion,
                                   {QObject::tr("NumPy array (*.npy)")});
    if (!path) return;
    document.runTask(QObject::tr("Exporting"), [tensor, path = *path](const Progress& progress) {
        writeNpy(*tensor, path, progress);
        return Report{{formatted("Exported {}.", quote(path.string()))}};
    });
}

void replaceWeight(Document& document, const std::string& address, QWidget* parent) {
    const QString file = QFileDialog::getOpenFileName(parent, QObject::tr("Replace the values"),
                                                      fromPath(folderOf(document.file().path())),
                                                      QObject::tr("NumPy array (*.npy)"));
    if (!file.isEmpty()) document.apply({"weight", {{"tensor", {address}}, {"file", {toPath(file)}}}});
}

void showWeight(Document& document, ValueRef weight, QWidget* parent) {
    const TensorPtr tensor = document.index().storedValue(weight);
    const std::string name(document.index().value(weight).name);
    const std::string address = addressOf(document.index(), weight);
    const auto readable = attempt([&] { return tensor->isReadable() && rawData(*tensor); });
    if (!readable.value_or(false)) {
        return document.tell(
            Notice::Level::Error,
            readable
                ? QObject::tr("The values are not available. File ▸ Locate external data names their folder.")
                : toQt(readable.error().message));
    }
    const bool isEditable = elementCount(tensor->dims) <= kMostEditedValues;
    QDialog dialog(parent);
    const QString introduction = toQt(formatted("{} is {}. ", quote(name), toString(tensor->type()))) +
                                 (isEditable ? QObject::tr("Type over a value to change it.")
                                             : QObject::tr("To change it, replace it from a file."));
    QFormLayout* form = layOutDialog(dialog, QObject::tr("Values"), introduction,
                                     isEditable ? QObject::tr("Apply") : QObject::tr("Close"));
    auto* view = new TensorView(tensor, isEditable);
    view->setMinimumHeight(460);
    dialog.setMinimumWidth(820);
    form->addRow(view);
    auto* buttons = dialog.findChild<QDialogButtonBox*>();
    buttons->button(QDialogButtonBox::Cancel)->setVisible(isEditable);
    QObject::connect(buttons->addButton(QObject::tr("&Export…"), QDialogButtonBox::ResetRole),
                     &QPushButton::clicked, &dialog, [&] { exportTensor(document, tensor, name, &dialog); });
    QObject::connect(buttons->addButton(QObject::tr("&Replace…"), QDialogButtonBox::ResetRole),
                     &QPushButton::clicked, &dialog, [&] {
                         dialog.reject();
                         replaceWeight(document, address, parent);
                     });
    runUntilValid(dialog, *form, [&] {
        StringList values;
        for (const auto& [position, text] : view->values().changes())
            values.push_back(formatted("{}={}", position, text.toStdString()));
        if (!values.empty()) applyAndWait(document, {"weight", {{"tensor", {address}}, {"values", values}}});
    });
}

}  // namespace scalpel

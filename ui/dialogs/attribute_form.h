#pragma once

#include <QWidget>

#include "core/analysis/catalogue.h"
#include "core/edit/edit.h"

class QFormLayout;
class QPlainTextEdit;

namespace scalpel {

// An editor of the right type for each attribute that a node has or may have. An empty one means the default.
class AttributeForm : public QObject {
    Q_OBJECT

public:
    AttributeForm(const Node& node, const OperatorInfo& info, QFormLayout& form);

    // Only what differs from the node.
    StringList assignments() const;
    StringList removals() const;

private:
    struct Field {
        std::string name;
        QString initial;
        std::function<QString()> read;
    };

    void addField(QFormLayout& form, const AttributeInfo& formal, const Attribute* given);

    std::vector<Field> fields_;
    QPlainTextEdit* more_ = nullptr;  // For an operator without a schema.
};

}  // namespace scalpel

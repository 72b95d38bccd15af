#include "tests/support/models.h"

#include "core/io/load.h"
#include "core/io/save.h"
#include "core/model/address.h"

namespace scalpel::test {

Workers& workers() {
    static Workers pool(SCALPEL_PROGRAM);
    return pool;
}

SnapshotPtr parse(const QString& text) {
    const QString header =
        text.trimmed().startsWith('<') ? "" : R"(<ir_version: 8, opset_import: ["" : 17]>)";
    return std::make_shared<Snapshot>(orThrow(loadModelFromBytes((header + text).toStdString())).model,
                                      workers());
}

SnapshotPtr edited(const SnapshotPtr& snapshot, const Edit& edit) {
    return orThrow(applyEdit(snapshot, edit)).snapshot;
}

std::string bytesOf(const Model& model) {
    return orThrow(saveModelToBytes(model));
}

QString typeOf(const SnapshotPtr& snapshot, const std::string& address) {
    return QString::fromStdString(
        toString(snapshot->shapes().type(requireValue(snapshot->index(), address))));
}

}  // namespace scalpel::test

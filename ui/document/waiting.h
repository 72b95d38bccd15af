#pragma once

#include <QEventLoop>
#include <QPointer>

#include "ui/document/document.h"

namespace scalpel {

// Calls `start` with a function that takes a result, and returns that result. The window stays alive
// meanwhile, so the document may be gone afterwards; the result is then an error of kind Cancelled.
template <class Value, class Start>
Result<Value> waitFor(Document& document, const Start& start) {
    const Result<Value> closed(std::unexpect, Error{"The model was closed.", ErrorKind::Cancelled});
    const auto result = std::make_shared<Result<Value>>(closed);
    const QPointer stillOpen(&document);
    QEventLoop loop;
    QObject::connect(&document, &QObject::destroyed, &loop, &QEventLoop::quit);
    start([result, waiting = QPointer(&loop)](const Result<Value>& finished) {
        *result = finished;
        if (waiting) QMetaObject::invokeMethod(waiting, &QEventLoop::quit, Qt::QueuedConnection);
    });
    loop.exec();
    return stillOpen ? *result : closed;
}

}  // namespace scalpel

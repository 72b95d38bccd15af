#pragma once

#include "core/proof/compare.h"
#include "core/proof/diff.h"
#include "ui/document/document.h"
#include "ui/kit/mark.h"

// What a run, a comparison or a diff has found, in the form in which the Results panel and the graph show it.

namespace scalpel {

struct Findings {
    struct Row {
        QString verdict;
        QString name;
        QString detail;
        Match place;
        TensorPtr values;  // That a double click shows.
        bool isBad = false;
        int layer = -1;  // Of the main graph, in the place of `place`.
    };

    // The other side of a list of differences.
    struct Reference {
        QString title;
        SnapshotPtr snapshot;
        std::map<NodeRef, Mark> marks;
    };

    SnapshotPtr snapshot;  // Whose numbers these are.
    QString summary;
    bool isBad = false;
    std::vector<Row> rows;
    std::map<NodeRef, Mark> marks;
    std::pair<QString, QString>
        legend;  // What the coolest and the hottest mark stand for, if they are a scale.
    std::optional<Reference> reference;
    QString leadCaption;  // Of a button that goes to `lead`.
    Match lead;
    bool offersCalibration = false;
    bool isDoubtful = false;  // Nothing went wrong, but that shows less than it seems to.
};

// With `listed` empty, it lists the outputs and marks every node with its magnitude.
Findings findingsOf(const RunRecord& observed, std::span<const ValueRef> listed);
Findings findingsOf(const SnapshotPtr& later, const Comparison& comparison);
Findings findingsOf(const SnapshotPtr& later, std::span<const Change> changes);

// For the earlier model, from the changes that would lead back to it.
std::map<NodeRef, Mark> marksOfRemoved(const SnapshotPtr& earlier, std::span<const Change> reversed);

}  // namespace scalpel

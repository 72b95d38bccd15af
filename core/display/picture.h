#pragma once

#include "core/display/diagram.h"

namespace scalpel {

// What lies at a point of a picture.
struct Hit {
    enum class Kind : uint8_t { Nothing, Item, Wire, Tag, Frame };

    Kind kind = Kind::Nothing;
    int index = -1;
    int row = -1;          // Of an item.
    layout::Point onWire;  // The nearest point of a wire.
};

// A laid-out diagram that can tell quickly what lies where. It never changes, and keeps its snapshot alive.
class Picture {
public:
    Picture(SnapshotPtr snapshot, Diagram diagram, layout::Geometry geometry, uint64_t weightBytes);

    const SnapshotPtr& snapshot() const { return snapshot_; }
    const ModelIndex& index() const { return snapshot_->index(); }
    uint64_t weightBytes() const { return weightBytes_; }
    const Diagram& diagram() const { return diagram_; }
    const layout::Geometry& geometry() const { return geometry_; }

    layout::Rect itemRect(int item) const;
    layout::Rect rowRect(int item, int row) const;
    layout::Rect labelRect(int wire) const;
    int sourceOf(int wire) const { return diagram_.problem.nets[wire].box; }
    std::span<const int> readersOf(int wire) const { return readers_[wire]; }
    std::span<const int> wiresInto(int item) const { return wiresIn_[item]; }
    std::span<const int> wiresOutOf(int item) const { return wiresOut_[item]; }

    // The item that makes a tensor, or else the first that shows it as a row. -1 if it is not in this
    // picture.
    int itemShowing(ValueRef value) const;

    // Around the items of a layer that was opened. Its title is at the top left.
    struct Frame {
        int layer = -1;
        layout::Rect rect;
        layout::Rect title;
        // If other boxes stand in that rectangle, the layer is outlined by these in its place.
        std::vector<layout::Rect> parts;
    };
    const std::vector<Frame>& frames() const { return frames_; }

    // Where a reader starts: the first input, or else the top item.
    int firstItem() const;

    struct Visible {
        std::vector<int> items;
        std::vector<int> tags;
        std::vector<int> segments;
    };
    Visible within(const layout::Rect& area) const;
    Hit hitTest(layout::Point point, double tolerance) const;

private:
    void addFrame(int layer);

    SnapshotPtr snapshot_;
    Diagram diagram_;
    layout::Geometry geometry_;
    uint64_t weightBytes_;
    Groups<int> readers_;
    Groups<int> wiresIn_;
    Groups<int> wiresOut_;
    std::vector<Frame> frames_;
    // Neighbours in a list lie near each other, so the bounds of each run of them are index enough.
    std::vector<layout::Rect> itemRuns_;
    std::vector<layout::Rect> tagRuns_;
    std::vector<layout::Rect> segmentRuns_;
};

using PicturePtr = std::shared_ptr<const Picture>;

// What still holds of the `previous` picture is not worked out again.
PicturePtr makePicture(const SnapshotPtr& snapshot, ScopeRef scope, const DisplayOptions& options,
                       const MeasureText& measure, layout::Engine& engine, const Progress& progress,
                       const PicturePtr& previous = nullptr);

}  // namespace scalpel

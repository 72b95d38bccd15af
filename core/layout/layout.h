#pragma once

#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/worker/workers.h"

// Boxes and their connections in, geometry out. docs/architecture.md explains the method.

namespace scalpel::layout {

struct Point {
    double x = 0;
    double y = 0;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    Point centre() const { return {x + width / 2, y + height / 2}; }
    bool contains(Point p) const { return p.x >= x && p.x <= right() && p.y >= y && p.y <= bottom(); }
    bool touches(const Rect& r) const {
        return x <= r.right() && r.x <= right() && y <= r.bottom() && r.y <= bottom();
    }
    Rect grown(double margin) const {
        return {x - margin, y - margin, width + 2 * margin, height + 2 * margin};
    }
};

struct Box {
    double width = 0;
    double height = 0;
    double entryWidth = 0;  // The middle part of the top side, where links may arrive.
    double exitDepth = 0;   // How far below the top its nets start.
    bool isLeaf = false;    // Stays right below its source.
    bool isSpine = false;   // Stays in line with the one of its kind before it.
};

// A net leaves one box and may reach many. Its links share their way for as long as they can.
struct Net {
    int box = 0;
    double offset = 0;  // From the middle of the box.
    double tagWidth = 0;
};

struct Link {
    int net = 0;
    int box = 0;
};

struct Problem {
    std::vector<Box> boxes;
    std::vector<Net> nets;
    std::vector<Link> links;
};

// A vertical line, or a curve that starts and ends vertically. It always runs downward.
struct Segment {
    Point from;
    Point to;
    int net = 0;
    int previous = -1;
    int link = -1;  // That ends here, with an arrow.

    Point at(double t) const;
    Rect bounds() const { return {std::min(from.x, to.x), from.y, std::abs(to.x - from.x), to.y - from.y}; }
};

// One end of a link that is too long to follow by eye.
struct Tag {
    Rect rect;
    int net = 0;
    int reader = -1;  // The box that it feeds, or -1 at the net's source.
};

struct Geometry {
    std::vector<Rect> boxes;
    std::vector<Tag> tags;
    std::vector<Segment> segments;
    std::vector<bool> isTagged;  // By link.
    Rect bounds;
    std::string warning;  // If Graphviz failed on a part, which is then laid out plainly.
};

inline constexpr double kTagHeight = 18;

// Remembers what Graphviz made of each band, so that a repeated layer or an untouched band costs nothing.
class Engine {
public:
    explicit Engine(Workers& workers) : workers_(workers) {}

    Geometry arrange(const Problem& problem, const Progress& progress);

private:
    std::string solve(std::span<const std::string> requests, const Progress& progress);

    Workers& workers_;
    std::mutex mutex_;
    std::unordered_map<std::string, std::vector<int32_t>> solved_;
};

extern const Service kLayoutService;

}  // namespace scalpel::layout

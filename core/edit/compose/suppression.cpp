#include <numeric>

#include "core/base/text.h"
#include "core/edit/compose/steps.h"
#include "core/edit/declaration.h"
#include "core/edit/opset/opset.h"
#include "core/rewrite/imports.h"

// Non-maximum suppression after a YOLO-style head. B is the batch, N the anchors, C the classes, and M the
// most detections.

namespace scalpel {
namespace {

constexpr int64_t kMostDetections = 100'000;
constexpr int64_t kMostClasses = 1'000'000;
constexpr Number kNoScore = -1;
constexpr const char* kPluginDomain = "TRT";

struct Suppression {
    std::string output;
    std::string overlap = "0.45";
    std::string score = "0.25";
    int64_t most = 300;
    bool hasObjectness = false;
    bool hasCorners = false;
    bool ignoresClasses = false;
    bool usesPlugin = false;
    std::optional<int64_t> classes;
    std::string layout = "auto";
};

Number requireFraction(std::string_view word, std::string_view meaning) {
    const Number number = requireNumber(word, meaning);
    if (number < 0 || number > 1) fail("The {} is from 0 to 1, not {}.", meaning, quote(word));
    return number;
}

// A head has far more anchors than features, and only the anchors depend on the image's size.
bool hasFeaturesFirst(const ModelOutput& head, const Suppression& settings) {
    if (settings.layout != "auto") return settings.layout == "features-first";
    const auto sizeOf = [&](size_t axis) {
        return head.shape()[axis].value > 0 ? head.shape()[axis].value.value_or(0) : INT64_MAX;
    };
    if (sizeOf(1) == sizeOf(2))
        fail("The shape of {}, {}, does not tell the features from the anchors. Give the layout.",
             quote(head.name), toString(head.shape()));
    return sizeOf(1) < sizeOf(2);
}

class Suppressor {
public:
    Suppressor(Draft& draft, const Suppression& settings, const ModelOutput& head)
        : draft_(draft),
          settings_(settings),
          head_(head),
          overlap_(requireFraction(settings.overlap, "IoU threshold")),
          score_(requireFraction(settings.score, "score threshold")),
          at_(draft, afterDefinition(draft.index(), head.value), head.name, "nms") {
        for (const char* name : {"num_detections", "boxes", "scores", "classes"})
            results_.push_back(draft.freshName(name));
    }

    void run() {
        decode();
        if (settings_.usesPlugin) {
            addPlugin();
        } else {
            gatherDetections(keptScores());
        }
        const Dim batch = head_.shape()[0];
        const Dim most{settings_.most};
        replaceOutput(draft_, head_.name,
                      {{results_[0], {ElementType::Int32, Shape{batch, {1}}}},
                       {results_[1], {ElementType::Float, Shape{batch, most, {4}}}},
                       {results_[2], {ElementType::Float, Shape{batch, most}}},
                       {results_[3], {ElementType::Int32, Shape{batch, most}}}});
    }

private:
    int64_t countClasses(const Dim& features, int64_t firstClass) const {
        if (features.value <= 0 && !settings_.classes)
            fail("The shape of {} does not tell the number of classes. Give it.", quote(head_.name));
        const int64_t room = features.value > 0 ? features.value.value_or(0) - firstClass : kMostClasses;
        const int64_t count = settings_.classes.value_or(room);
        if (count < 1 || count > std::min(room, kMostClasses))
            fail("{} is {}, which has no room for a box and the scores of {}.", quote(head_.name),
                 toString(head_.type), count > 1 ? formatted("{} classes", count) : "a class");
        return count;
    }

    void decode() {
        const bool isUpright = hasFeaturesFirst(head_, settings_);
        const int64_t firstClass = settings_.hasObjectness ? 5 : 4;
        const int64_t count = countClasses(head_.shape()[isUpright ? 1 : 2], firstClass);
        std::string head = at_.castUnlessEqual(head_.name, head_.type.element, ElementType::Float);
        if (!isUpright) head = at_.transpose(head, {0, 2, 1});
        boxes_ = at_.transpose(settings_.hasCorners ? at_.slice(head, 1, 0, 4) : corners(head), {0, 2, 1});
        std::string scores = at_.slice(head, 1, firstClass, firstClass + count);
        if (settings_.hasObjectness) scores = at_.op("Mul", {scores, at_.slice(head, 1, 4, 5)});
        best_ = at_.along("ReduceMax", scores, 1);
        classes_ = at_.op("ArgMax", {scores}, {intAttribute("axis", 1)});
        if (settings_.usesPlugin || !settings_.ignoresClasses) {
            std::vector<Number> all(count);
            std::ranges::iota(all, 0);
            const std::string isBest =
                at_.op("Equal", {classes_, at_.constant(makeTensor(ElementType::Int64, {1, count, 1}, all))});
            byClass_ = at_.op("Where", {isBest, best_, at_.scalar(kNoScore)});
        }
        draft_.report.notes.push_back(formatted(
            "Each anchor of {} is read as a box by its {}, {}and the scores of {} {}.", quote(head_.name),
            settings_.hasCorners ? "corners" : "centre and size",
            settings_.hasObjectness ? "an objectness, " : "", count, count == 1 ? "class" : "classes"));
        if (!isUpright && !settings_.hasObjectness)
            draft_.report.warnings.emplace_back(
                "Heads with their features last, such as YOLOv5's, often have an objectness after the box. "
                "If this one does, say so.");
    }

    std::string corners(const std::string& head) {
        const std::string centre = at_.slice(head, 1, 0, 2);
        const std::string half = at_.op("Mul", {at_.slice(head, 1, 2, 4), at_.scalar(0.5)});
        return at_.concat({at_.op("Sub", {centre, half}), at_.op("Add", {centre, half})}, 1);
    }

    // [B,N+M]: the score of each anchor that is kept. The rest is there so that TopK always finds M.
    std::string keptScores() {
        const std::string selected =
            at_.op("NonMaxSuppression",
                   {boxes_, settings_.ignoresClasses ? best_ : byClass_, at_.int64s({settings_.most}),
                    at_.floats({1}, {overlap_}), at_.floats({1}, {score_})});
        const std::string places =
            at_.op("Gather", {selected, at_.int64s({0, 2})}, {intAttribute("axis", 1)});
        const std::string best = at_.along("Squeeze", best_, 1);
        const std::string none =
            at_.op("ConstantOfShape", {at_.op("Shape", {best})},
                   {tensorAttribute("value", makeTensor(ElementType::Float, {1}, std::array{kNoScore}))});
        const std::string kept = at_.op("ScatterND", {none, places, at_.op("GatherND", {best, places})});
        return at_.op("Pad", {kept, at_.int64s({0, 0, 0, settings_.most}), at_.scalar(kNoScore)});
    }

    void gatherDetections(const std::string& kept) {
        const StringList top =
            at_.opWithResults("TopK", {kept, at_.int64s({settings_.most})}, {intAttribute("axis", 1)},
                              {at_.freshName("top"), at_.freshName("anchors")});
        const std::string isFound = at_.op("Greater", {top[0], at_.scalar(kNoScore)});
        const std::string found = at_.cast(isFound, ElementType::Int64);
        const std::string anchors = at_.op("Mul", {top[1], found});
        const std::string zero = at_.scalar(0);
        at_.cast(at_.along("ReduceSum", at_.cast(isFound, ElementType::Float), 1), ElementType::Int32,
                 results_[0]);
        const std::string rows =
            at_.op("Expand", {at_.along("Unsqueeze", anchors, 2), at_.int64s({1, 1, 4})});
        const std::string boxes = at_.op("GatherElements", {boxes_, rows}, {intAttribute("axis", 1)});
        at_.op("Where", {at_.along("Unsqueeze", isFound, 2), boxes, zero}, {}, results_[1]);
        at_.op("Where", {isFound, top[0], zero}, {}, results_[2]);
        const std::string classes =
            at_.op("GatherElements", {at_.along("Squeeze", classes_, 1), anchors}, {intAttribute("axis", 1)});
        at_.cast(at_.op("Mul", {classes, found}), ElementType::Int32, results_[3]);
    }

    void addPlugin() {
        importOpset(draft_, kMainScope, {kPluginDomain, 1});
        at_.add({.op = "EfficientNMS_TRT",
                 .inputs = {boxes_, at_.transpose(byClass_, {0, 2, 1})},
                 .outputs = results_,
                 .attributes = {textAttribute("plugin_version", "1"), intAttribute("background_class", -1),
                                intAttribute("box_coding", 0), intAttribute("score_activation", 0),
                                intAttribute("class_agnostic", settings_.ignoresClasses ? 1 : 0),
                                intAttribute("max_output_boxes", settings_.most),
                                realAttribute("iou_threshold", static_cast<float>(overlap_)),
                                realAttribute("score_threshold", static_cast<float>(score_))},
                 .name = draft_.freshName("/nms/EfficientNMS_TRT"),
                 .domain = kPluginDomain});
    }

    Draft& draft_;
    const Suppression& settings_;
    const ModelOutput& head_;
    Number overlap_;
    Number score_;
    StepBuilder at_;
    StringList results_;
    std::string boxes_;    // [B,N,4], by their corners.
    std::string best_;     // [B,1,N]: each anchor's highest score,
    std::string classes_;  // and the class that has it.
    std::string byClass_;  // [B,C,N]: that score under that class, and none under the others.
};

void appendSuppression(Draft& draft, const Suppression& settings) {
    if (settings.most < 1 || settings.most > kMostDetections)
        fail("The most detections are from 1 to {}, not {}.", formatCount(kMostDetections), settings.most);
    requireOpset(draft, 11);
    const ModelOutput head = requireOutput(draft, settings.output);
    requireFloats(head);
    if (head.rank() != 3)
        fail(
            "The output {} must be like [batch,4+classes,anchors] or [batch,anchors,4+classes], and it is "
            "{}.",
            quote(head.name), toString(head.type));
    Suppressor(draft, settings, head).run();
}

}  // namespace

EditKind suppressionEdit() {
    return Declaration<Suppression>({.id = "append_nms",
                                     .title = "Append non-maximum suppression",
                                     .help = "Turn a YOLO-style head into a fixed number of detections"})
        .text(&Suppression::output, {.key = "output",
                                     .help = "The output, with a box and the classes' scores for each anchor",
                                     .placeholder = "OUTPUT",
                                     .isRequired = true})
        .text(&Suppression::score,
              {"score", "Keep only the scores above this. By default 0.25", "X", "--nms-score"})
        .text(&Suppression::overlap,
              {"iou", "Drop a box that overlaps a better one by more. By default 0.45", "X", "--nms-iou"})
        .integer(&Suppression::most,
                 {"max_detections", "For each image. By default 300", "", "--nms-max-detections"})
        .integer(
            &Suppression::classes,
            {"classes", "How many there are, if other features follow their scores", "", "--nms-classes"})
        .choice(&Suppression::layout, {"layout", "By default, the shorter axis has the features",
                                       "auto|features-first|features-last", "--nms-layout"})
        .toggle(&Suppression::hasObjectness,
                {"objectness", "An objectness follows the box, as in YOLOv5", "", "--nms-objectness"})
        .toggle(&Suppression::hasCorners,
                {"corners", "A box is x1, y1, x2, y2, and not its centre and size", "", "--nms-corners"})
        .toggle(&Suppression::ignoresClasses,
                {"agnostic", "A box also suppresses those of other classes", "", "--nms-agnostic"})
        .toggle(&Suppression::usesPlugin,
                {"plugin", "Use TensorRT's plugin EfficientNMS_TRT", "", "--nms-plugin"})
        .menu(
            {.section = Section::After, .text = "Append &non-maximum suppression…", .suggest = suggestOutput})
        .appliedBy(appendSuppression);
}

}  // namespace scalpel

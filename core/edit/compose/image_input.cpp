#include <algorithm>

#include "core/base/text.h"
#include "core/edit/compose/steps.h"
#include "core/edit/declaration.h"
#include "core/edit/inputs/dimensions.h"
#include "core/edit/opset/opset.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

constexpr Number kBrightest = 255;
constexpr int64_t kLongestSide = 1 << 16;

struct ImageInput {
    std::string input;
    StringList mean;
    StringList deviation;
    bool swapsColours = false;
    std::string resize = "none";
    std::optional<std::string> size;
    bool antialiases = false;
    int64_t fill = 114;
    std::string layout = "auto";
};

// What the model takes.
struct Picture {
    bool hasChannelsLast = false;
    Dim batch;
    int64_t channels = 0;
    std::array<Dim, 2> sides;
};

bool countsChannels(const Dim& dim) {
    return dim.value >= 1 && dim.value <= 4;
}

Picture readPicture(const ValueInfo& input, const ImageInput& settings) {
    if (!isFloat(input.type.element) || !input.type.shape || input.type.shape->size() != 4)
        fail("An image input must hold floats in four dimensions, and {} is {}.", quote(input.name),
             toString(input.type));
    const Shape& shape = *input.type.shape;
    if (settings.layout == "auto" && countsChannels(shape[1]) == countsChannels(shape[3]))
        fail("The shape of {}, {}, does not tell where its channels are. Give the model's layout.",
             quote(input.name), toString(shape));
    const bool isLast = settings.layout == "auto" ? countsChannels(shape[3]) : settings.layout == "nhwc";
    const std::optional<int64_t> channels = shape[isLast ? 3 : 1].value;
    if (channels < 1)
        fail("The number of channels of {} must be fixed, and its shape is {}.", quote(input.name),
             toString(shape));
    return {isLast, shape[0], channels.value_or(0), {shape[isLast ? 1 : 2], shape[isLast ? 2 : 3]}};
}

Integers readTargetSize(const Picture& picture, const ImageInput& settings) {
    Integers size;
    for (const std::string& side : settings.size ? split(lowercase(*settings.size), 'x') : StringList())
        size.push_back(parseInteger(trim(side)).value_or(0));
    if (!settings.size) size = {picture.sides[0].value.value_or(0), picture.sides[1].value.value_or(0)};
    if (size.size() == 1) size.push_back(size.front());
    if (size.size() != 2 || std::ranges::min(size) < 1 || std::ranges::max(size) > kLongestSide) {
        if (settings.size)
            fail("{} is not a size like 480x640, which is the height and the width.", quote(*settings.size));
        fail("The model takes images of any size, so give the size to resize to, like 480x640.");
    }
    for (const auto [side, wanted] : std::views::zip(picture.sides, size)) {
        if (side.value > 0 && side.value != wanted)
            fail("The model takes images of {}, not of {}.",
                 toString(Shape(picture.sides.begin(), picture.sides.end())), toString(toShape(size)));
    }
    return size;
}

// On the scale of the pixels. Also as Python prints a list.
std::vector<Number> readByChannel(const StringList& words, int64_t channels, std::string_view meaning) {
    std::string text = join(words, " ");
    std::ranges::replace_if(
        text, [](char letter) { return std::string_view(",[]()").contains(letter); }, ' ');
    std::vector<Number> values;
    for (const std::string& word : split(text, ' ')) {
        if (!word.empty()) values.push_back(requireNumber(word, meaning) * kBrightest);
    }
    if (values.size() > 1 && std::ssize(values) != channels)
        fail("The {} has {}, and the image has {}.", meaning, counted(values.size(), "value"),
             counted(channels, "channel"));
    return values;
}

// The largest size that fits the target and keeps the image's proportions. Whole numbers round alike on every
// runtime.
std::string fittedSize(StepBuilder& at, const std::string& size, const Integers& target) {
    const std::string swapped = at.op("Gather", {size, at.int64s({1, 0})});
    const std::string doubled = at.op("Mul", {size, at.int64s({2 * target[1], 2 * target[0]})});
    const std::string scaled =
        at.op("Div", {at.op("Add", {doubled, swapped}), at.op("Add", {swapped, swapped})});
    return at.op("Max", {at.op("Min", {scaled, at.int64s(target)}), at.int64s({1, 1})});
}

// Of an NCHW image.
std::string resized(StepBuilder& at, const std::string& image, const Picture& picture,
                    const ImageInput& settings) {
    const Integers target = readTargetSize(picture, settings);
    const bool keepsProportions = settings.resize == "letterbox";
    const std::string shape = at.op("Shape", {image});
    const std::string size =
        keepsProportions ? fittedSize(at, at.slice(shape, 0, 2, 4), target) : at.int64s(target);
    std::vector<Attribute> attributes = {textAttribute("mode", "linear")};
    if (settings.antialiases)
        attributes.insert(attributes.end(),
                          {intAttribute("antialias", 1), intAttribute("exclude_outside", 1)});
    // Below opset 13, the region and the scales cannot be left out.
    const std::string none = at.takesAsInput({"Squeeze"}, "axes") ? "" : at.floats({0}, {});
    std::string result =
        at.op("Resize", {image, none, none, at.concat({at.slice(shape, 0, 0, 2), size}, 0)}, attributes);
    if (keepsProportions) {
        const std::string border = at.op("Sub", {at.int64s(target), size});
        const std::string before = at.op("Div", {border, at.int64s({2})});
        const std::string zeros = at.int64s({0, 0});
        result = at.op("Pad", {result, at.concat({zeros, before, zeros, at.op("Sub", {border, before})}, 0),
                               at.scalar(settings.fill)});
    }
    // So that a compiler sees the fixed size again.
    return at.op("Reshape", {result, at.int64s({0, picture.channels, target[0], target[1]})});
}

std::string normalised(StepBuilder& at, std::string image, const Picture& picture,
                       const ImageInput& settings) {
    const int64_t axis = picture.hasChannelsLast ? 3 : 1;
    if (settings.swapsColours) {
        if (picture.channels != 3) fail("BGR has three channels, and this image has {}.", picture.channels);
        image = at.op("Gather", {image, at.int64s({2, 1, 0})}, {intAttribute("axis", axis)});
    }
    const auto byChannel = [&](const std::vector<Number>& values) {
        Integers dims(4, 1);
        dims[axis] = std::ssize(values);
        return at.floats(dims, values);
    };
    const std::vector<Number> mean = readByChannel(settings.mean, picture.channels, "mean");
    std::vector<Number> deviation = readByChannel(settings.deviation, picture.channels, "deviation");
    if (deviation.empty()) deviation = {kBrightest};
    if (std::ranges::min(deviation) <= 0) fail("The deviation must be above 0.");
    if (!mean.empty()) image = at.op("Sub", {image, byChannel(mean)});
    return at.op("Div", {image, byChannel(deviation)});
}

void addImageInput(Draft& draft, const ImageInput& settings) {
    const bool resizes = settings.resize != "none";
    if (!resizes && (settings.size || settings.antialiases))
        fail("A size and antialiasing have no effect without resizing.");
    if (settings.fill < 0 || settings.fill > kBrightest)
        fail("The fill is from 0 to 255, not {}.", settings.fill);
    requireOpset(draft, settings.antialiases ? 18 : settings.resize == "letterbox" ? 12 : resizes ? 11 : 7);
    const SnapshotPtr before = draft.snapshot();
    const ValueRef input = requireFedInput(draft.index(), settings.input);
    const Value& value = draft.index().value(input);
    const Picture picture = readPicture(*value.input, settings);
    const ElementType element = value.input->type.element;

    StepBuilder at(draft, startOf(kMainScope), settings.input, "image_input");
    std::string image = at.cast(settings.input, ElementType::Float);
    if (resizes || !picture.hasChannelsLast) image = at.transpose(image, {0, 3, 1, 2});
    if (resizes) image = resized(at, image, picture, settings);
    if (resizes && picture.hasChannelsLast) image = at.transpose(image, {0, 2, 3, 1});
    rewire(draft, value.uses,
           at.castUnlessEqual(normalised(at, image, picture, settings), ElementType::Float, element));

    const auto side = [&](size_t i, std::string_view name) {
        return resizes ? Dim{.symbol = formatted("{}_{}", settings.input, name)} : picture.sides[i];
    };
    const Type type{ElementType::UInt8,
                    Shape{picture.batch, side(0, "height"), side(1, "width"), {picture.channels}}};
    std::ranges::find(draft.graph(kMainScope).inputs, settings.input, &ValueInfo::name)->type = type;
    requireFittingShapes(draft, *before, "");
    draft.report.notes.insert(draft.report.notes.begin(),
                              formatted("The input {} is now {}.", quote(settings.input), toString(type)));
    const auto isOnPixelScale = [](Number number) { return number > 2 * kBrightest; };
    if (std::ranges::any_of(readByChannel(settings.mean, picture.channels, "mean"), isOnPixelScale))
        draft.report.warnings.emplace_back(
            "The mean is on the scale from 0 to 1. If yours is in pixel values, divide it and the deviation "
            "by 255.");
}

Arguments suggestImage(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    const ModelIndex& index = snapshot.index();
    std::vector<ValueRef> inputs = index.requiredInputs();
    std::erase_if(inputs, [&](ValueRef input) {
        return index.value(input).input->type.shape.value_or(Shape()).size() != 4;
    });
    if (inputs.empty()) return {};
    const auto chosen = std::ranges::find_first_of(inputs, selected);
    return {{"input", {std::string(index.value(chosen == inputs.end() ? inputs.front() : *chosen).name)}}};
}

}  // namespace

EditKind imageInputEdit() {
    return Declaration<ImageInput>(
               {.id = "image_input",
                .title = "Take an image",
                .help = "Have an input take images as they are decoded: uint8, with the channels last",
                .changesTypes = true})
        .text(&ImageInput::input,
              {.key = "input", .help = "The input", .placeholder = "NAME", .isRequired = true})
        .list(&ImageInput::mean,
              {"mean", "Subtract this from each channel, on the scale from 0 to 1", "X", "--mean"})
        .list(&ImageInput::deviation, {"std", "Then divide each channel by this", "X", "--std"})
        .toggle(&ImageInput::swapsColours,
                {"bgr", "The images are BGR and the model takes RGB, or the other way round", "", "--bgr"})
        .choice(&ImageInput::resize, {"resize", "Take any size. A letterbox keeps the proportions",
                                      "none|stretch|letterbox", "--resize"})
        .text(&ImageInput::size, {"size", "What to resize to, like 480x640, if the model takes any size",
                                  "HEIGHTxWIDTH", "--resize-to"})
        .toggle(&ImageInput::antialiases,
                {"antialias", "Shrink as Pillow does, and not as OpenCV does", "", "--antialias"})
        .integer(&ImageInput::fill,
                 {"fill", "The grey of a letterbox's border. By default 114", "", "--letterbox-fill"})
        .choice(&ImageInput::layout,
                {"layout", "What the model takes now", "auto|nchw|nhwc", "--model-layout"})
        .menu({.section = Section::Before, .text = "Take an i&mage…", .suggest = suggestImage})
        .appliedBy(addImageInput);
}

}  // namespace scalpel

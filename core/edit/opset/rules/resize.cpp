// Upsample, Resize, and the other operators that sample an image.

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

// The inputs of Resize from opset 11 on.
constexpr size_t kRoi = 1;
constexpr size_t kScales = 2;
constexpr size_t kSizes = 3;

constexpr const char* kCoordinates = "coordinate_transformation_mode";

bool shrinks(const Numbers& scales) {
    return std::ranges::any_of(scales, [](Number scale) { return scale < 1; });
}

bool enlarges(const Numbers& scales) {
    return std::ranges::any_of(scales, [](Number scale) { return scale > 1; });
}

bool areWhole(const std::optional<Numbers>& scales) {
    return scales && std::ranges::all_of(*scales, [](Number scale) { return scale == std::trunc(scale); });
}

bool isGiven(const Site& site, size_t slot) {
    return site.has(slot) && site.count(slot) != 0U;
}

std::string floats(Site& site, const Numbers& values, std::string_view role) {
    return site.constant(makeTensor(ElementType::Float, {std::ssize(values)}, values), role);
}

Attribute scalesAttribute(const Numbers& scales) {
    return {.name = "scales", .kind = Attribute::Kind::Floats, .reals = {scales.begin(), scales.end()}};
}

Numbers scalesInAttribute(const Site& site) {
    const Attribute* scales = site.attribute("scales");
    if (!scales) fail("it has no scales");
    return {scales->reals.begin(), scales->reals.end()};
}

void renameMode(Site& site, std::string_view from, const std::string& to) {
    const auto isOld = [&](const Attribute* given) { return given && given->text == from; };
    if (std::ranges::any_of(site.candidates("mode"), isOld) && site.text("mode", "") == from)
        site.node.set(textAttribute("mode", to));
}

void warnOfUnknownScales(Site& site) {
    site.warn(
        "The scales of {} are not constant, and were taken to be 1 or more. Below 1, other pixels would be "
        "chosen than before. Fold the constants first, or compare the results.");
}

void raiseImageScales(Site& site) {
    site.node.set(scalesAttribute({1, 1, site.real("height_scale", 1), site.real("width_scale", 1)}));
    site.node.erase("height_scale");
    site.node.erase("width_scale");
    renameMode(site, "bilinear", "linear");
}

void lowerImageScales(Site& site) {
    const Numbers scales = scalesInAttribute(site);
    if (scales.size() != 4 || scales[0] != 1 || scales[1] != 1)
        fail("below opset 7 it can only scale the height and width of images");
    site.node.erase("scales");
    site.node.set(realAttribute("height_scale", static_cast<float>(scales[2])));
    site.node.set(realAttribute("width_scale", static_cast<float>(scales[3])));
    renameMode(site, "linear", "bilinear");
}

void raiseUpsampleScales(Site& site) {
    site.setInput(1, floats(site, scalesInAttribute(site), "scales"));
    site.node.erase("scales");
}

void lowerUpsampleScales(Site& site) {
    site.node.set(scalesAttribute(site.requireValues(1, "scales")));
    site.setInput(1, "");
}

void upsampleToResize(Site& site) {
    site.node.op = "Resize";
}

void resizeToUpsample(Site& site) {
    const auto scales = site.values(site.input(1));
    if (scales && shrinks(*scales)) fail("below opset 10 it can only enlarge");
    if (!scales) site.warn("The scales of {} were taken to be 1 or more, as opsets below 10 demand.");
    site.node.op = "Upsample";
}

// In opset 10 the nearest pixel is found by rounding down when enlarging, and up when shrinking.
void raiseRounding(Site& site) {
    const auto known = site.values(site.input(kScales));
    if (!known && !site.original().is("Upsample")) warnOfUnknownScales(site);
    const Numbers scales = known.value_or(Numbers());
    site.node.set(textAttribute("nearest_mode", shrinks(scales) && !enlarges(scales) ? "ceil" : "floor"));
    if (!shrinks(scales) || !enlarges(scales)) return;
    Numbers down;
    Numbers up;
    for (const Number scale : scales) {
        down.push_back(std::min<Number>(scale, 1));
        up.push_back(std::max<Number>(scale, 1));
    }
    const Attributes roundUp = {textAttribute(kCoordinates, "asymmetric"),
                                textAttribute("nearest_mode", "ceil")};
    site.setInput(0, site.add("Resize", {site.input(0), "", floats(site, down, "scales")}, roundUp));
    site.setInput(kScales, floats(site, up, "scales"));
}

// Opset 10 had no choice of coordinates, and the later default is not what it did.
void raiseCoordinates(Site& site) {
    site.node.inputs = {site.input(0), floats(site, {}, "roi"), site.input(1)};
    site.node.set(textAttribute(kCoordinates, "asymmetric"));
    if (site.text("mode", "nearest") == "nearest") raiseRounding(site);
}

Numbers scalesForSizes(const Site& site) {
    const Integers sizes = site.requireIntegers(kSizes, "sizes");
    Numbers scales;
    for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
        const int64_t size = site.size(0, axis).value_or(0);
        if (size == 0) fail("below opset 11 it takes scales, and the size of its input is not known");
        const float scale = static_cast<float>(sizes[axis]) / static_cast<float>(size);
        // Runtimes multiply in single or in double precision.
        const bool givesSize =
            std::floor(scale * static_cast<float>(size)) == static_cast<float>(sizes[axis]) &&
            std::floor(Number{scale} * size) == sizes[axis];
        if (!givesSize)
            fail("below opset 11 it takes scales, and none turns {} into exactly {}", size, sizes[axis]);
        scales.push_back(scale);
    }
    return scales;
}

bool picksPixelsAsOpset10(const std::string& coordinates, const std::string& rounding,
                          const std::optional<Numbers>& scales) {
    if (coordinates == "asymmetric" && rounding == "floor") return !scales || !shrinks(*scales);
    if (coordinates == "asymmetric" && rounding == "ceil") return scales && !enlarges(*scales);
    // Whole scales repeat each pixel, from whichever of these points it is measured.
    const bool isCentred = coordinates == "half_pixel" || coordinates == "pytorch_half_pixel";
    const bool repeats = (isCentred && rounding.starts_with("round")) ||
                         (coordinates == "tf_half_pixel_for_nn" && rounding == "floor");
    return repeats && areWhole(scales);
}

void lowerCoordinates(Site& site) {
    const std::string mode = site.text("mode", "nearest");
    const std::string coordinates = site.text(kCoordinates, "half_pixel");
    if (mode == "cubic") fail("below opset 11 it has no cubic mode");
    if (mode != "nearest" && coordinates != "asymmetric")
        fail("below opset 11 its coordinates are asymmetric, not {}", printable(coordinates));
    if (isGiven(site, kSizes)) site.setInput(kScales, floats(site, scalesForSizes(site), "scales"));
    if (mode == "nearest") {
        const auto scales = site.values(site.input(kScales));
        const std::string rounding = site.text("nearest_mode", "round_prefer_floor");
        if (!picksPixelsAsOpset10(coordinates, rounding, scales))
            fail("below opset 11 it cannot pick pixels by {} and {}", printable(coordinates),
                 printable(rounding));
        if (!scales) warnOfUnknownScales(site);
    }
    site.node.inputs = {site.input(0), site.input(kScales)};
    for (const char* name :
         {kCoordinates, "cubic_coeff_a", "exclude_outside", "extrapolation_value", "nearest_mode"})
        site.node.erase(name);
}

// Opset 13 leaves out what opset 11 gave as an empty tensor, and it dropped one kind of coordinates.
void raiseOptionalInputs(Site& site) {
    for (const size_t slot : {kRoi, kScales, kSizes}) {
        if (!isGiven(site, slot)) site.setInput(slot, "");
    }
    const auto isDropped = [](const Attribute* given) {
        return given && given->text == "tf_half_pixel_for_nn";
    };
    if (std::ranges::none_of(site.candidates(kCoordinates), isDropped)) return;
    const bool roundsDown =
        site.text("mode", "nearest") == "nearest" && site.text("nearest_mode", "") == "floor";
    if (!roundsDown || !isDropped(site.attribute(kCoordinates)))
        fail("from opset 13 on there is no tf_half_pixel_for_nn");
    site.node.set(textAttribute(kCoordinates, "half_pixel"));
    site.node.set(textAttribute("nearest_mode", "round_prefer_ceil"));
}

void lowerOptionalInputs(Site& site) {
    if (!site.has(kRoi)) site.setInput(kRoi, floats(site, {}, "roi"));
    if (!site.has(kScales)) site.setInput(kScales, floats(site, {}, "scales"));
}

void spreadOperands(Site& site, const Integers& axes) {
    const int64_t rank = site.requireRank(0);
    if (site.text(kCoordinates, "") == "tf_crop_and_resize" && isGiven(site, kRoi)) {
        if (!isFloat(site.element(kRoi))) fail("the type of its roi is not known");
        Numbers whole(rank, 0);
        whole.resize(2 * rank, 1);
        const std::string defaults = site.constant(makeTensor(site.element(kRoi), {2 * rank}, whole), "roi");
        site.setInput(kRoi, spreadOverAxes(site, site.input(kRoi), defaults, axes, 2));
    } else {
        site.setInput(kRoi, "");
    }
    if (isGiven(site, kSizes)) {
        const std::string defaults = site.add("Shape", {site.input(0)});
        site.setInput(kSizes, spreadOverAxes(site, site.input(kSizes), defaults, axes, 1));
    } else {
        const std::string defaults = floats(site, Numbers(rank, 1), "scales");
        site.setInput(kScales, spreadOverAxes(site, site.input(kScales), defaults, axes, 1));
    }
}

void lowerAxes(Site& site) {
    if (site.node.attribute("antialias") && site.text("mode", "nearest") == "nearest")
        site.node.erase("antialias");
    if (!isGiven(site, kSizes)) site.node.erase("keep_aspect_ratio_policy");
    const Integers axes = site.integers("axes");
    if (!axes.empty()) spreadOperands(site, axes);
    site.node.erase("axes");
}

// The symmetric coordinates make up for rounding the size of the result, if there is any.
void lowerSymmetric(Site& site) {
    const auto isSymmetric = [](const Attribute* given) {
        return given && given->text == "half_pixel_symmetric";
    };
    if (std::ranges::none_of(site.candidates(kCoordinates), isSymmetric)) return;
    if (!isSymmetric(site.attribute(kCoordinates)) || isGiven(site, kSizes) ||
        !areWhole(site.values(site.input(kScales))))
        fail("below opset 19 there is no half_pixel_symmetric");
    site.node.set(textAttribute(kCoordinates, "half_pixel"));
}

void raiseGridSample(Site& site) {
    renameMode(site, "bilinear", "linear");
    renameMode(site, "bicubic", "cubic");
}

void lowerGridSample(Site& site) {
    const auto rank = site.rank(0) ? site.rank(0) : site.rank(1);
    if (!rank) site.warn("The input of {} was taken to have four dimensions, as opsets below 20 demand.");
    if (rank && *rank != 4) fail("below opset 20 its input must have four dimensions");
    renameMode(site, "linear", "bilinear");
    renameMode(site, "cubic", "bicubic");
}

void raiseRoiAlign(Site& site) {
    site.node.set(textAttribute(kCoordinates, "output_half_pixel"));
}

// Shifting the boxes would not do, since the old version also widens those of less than a pixel.
void lowerRoiAlign(Site& site) {
    if (site.text(kCoordinates, "half_pixel") != "output_half_pixel")
        fail("below opset 16 it cannot shift its boxes by half a pixel");
    site.node.erase(kCoordinates);
}

}  // namespace

std::vector<Step> resizeSteps() {
    return {
        {{"Upsample"}, 7, raiseImageScales, lowerImageScales},
        {{"Upsample"}, 9, raiseUpsampleScales, lowerUpsampleScales},
        {{"Upsample"}, 10, upsampleToResize, nullptr},
        {{"Resize"}, 10, nullptr, resizeToUpsample},
        {{"Resize"}, 11, raiseCoordinates, lowerCoordinates},
        {{"Resize"}, 13, raiseOptionalInputs, lowerOptionalInputs},
        {{"Resize"}, 18, nullptr, lowerAxes},
        {{"Resize"}, 19, nullptr, lowerSymmetric},
        {{"GridSample"}, 20, raiseGridSample, lowerGridSample},
        {{"RoiAlign"}, 16, raiseRoiAlign, lowerRoiAlign},
    };
}

}  // namespace scalpel::opset

#include "ui/kit/image_input.h"

#include <algorithm>

#include <QImageReader>

#include "core/base/text.h"
#include "core/model/tensor_coding.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

constexpr int64_t kLongestSide = 16'384;

QSize parseSize(const std::string& text) {
    if (text.empty()) return {};
    const std::vector<std::string> sides = split(lowercase(text), 'x');
    const int64_t height = parseInteger(trim(sides.front())).value_or(0);
    const int64_t width = parseInteger(trim(sides.back())).value_or(0);
    if (sides.size() > 2 || std::min(height, width) < 1 || std::max(height, width) > kLongestSide)
        fail("An image size is like 224x224, not {}.", quote(text));
    return {static_cast<int>(width), static_cast<int>(height)};
}

Number scaled(int value, int channel, std::string_view scale) {
    constexpr std::array kMeans = {0.485L, 0.456L, 0.406L};
    constexpr std::array kDeviations = {0.229L, 0.224L, 0.225L};
    if (scale == "0..255") return value;
    const Number unit = value / 255.0L;
    if (scale == "imagenet") return (unit - kMeans.at(channel)) / kDeviations.at(channel);
    return scale == "-1..1" ? 2 * unit - 1 : unit;
}

TensorPtr toTensor(QImage image, const Type& wanted, const ImageOptions& options) {
    const Shape shape = wanted.shape.value_or(Shape(4));
    if (shape.size() != 3 && shape.size() != 4)
        fail("An image cannot feed an input of {}.", toString(wanted));
    const std::span<const Dim> dims = std::span(shape).last(3);
    const auto isChannels = [](const Dim& dim) { return dim.value == 1 || dim.value == 3; };
    const bool channelsLast =
        options.layout.empty() ? !isChannels(dims[0]) && isChannels(dims[2]) : options.layout == "nhwc";
    const int channels = dims[channelsLast ? 2 : 0].value == 1 ? 1 : 3;
    const QSize asked = options.size.empty() ? image.size() : parseSize(options.size);
    const auto side = [](const Dim& dim, int otherwise) {
        return dim.value > 0 ? static_cast<int>(std::min(dim.value.value_or(0), kLongestSide)) : otherwise;
    };
    const int height = side(dims[channelsLast ? 0 : 1], asked.height());
    const int width = side(dims[channelsLast ? 1 : 2], asked.width());
    image = image.convertToFormat(QImage::Format_RGB32)
                .scaled(width, height, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);

    const int64_t area = int64_t{height} * width;
    std::vector<Number> values(area * channels);
    for (int64_t i = 0; i < area; ++i) {
        const QRgb pixel = image.pixel(static_cast<int>(i % width), static_cast<int>(i / width));
        const std::array parts = {channels == 1 ? qGray(pixel) : qRed(pixel), qGreen(pixel), qBlue(pixel)};
        for (int c = 0; c < channels; ++c)
            values[channelsLast ? i * channels + c : c * area + i] =
                scaled(parts.at(c), c, isFloat(wanted.element) ? options.scale : "0..255");
    }
    std::vector<int64_t> result = channelsLast ? std::vector<int64_t>{height, width, channels}
                                               : std::vector<int64_t>{channels, height, width};
    if (shape.size() == 4) result.insert(result.begin(), 1);
    const ElementType element = isFloat(wanted.element) ? wanted.element : ElementType::UInt8;
    return withData({}, element, result, ownedBlob(encodeNumbers(element, values)));
}

}  // namespace

decltype(InputSpec::readImage) imageReader(const ImageOptions& options) {
    parseSize(options.size);
    if (!std::ranges::contains(std::array<std::string_view, 3>{"", "nchw", "nhwc"}, options.layout))
        fail("An image's layout is nchw or nhwc, not {}.", quote(options.layout));
    if (!std::ranges::contains(std::array<std::string_view, 5>{"", "0..1", "-1..1", "0..255", "imagenet"},
                               options.scale))
        fail("An image's scale is 0..1, -1..1, 0..255 or imagenet, not {}.", quote(options.scale));
    return [options](const Path& path, const Type& wanted) -> TensorPtr {
        QImageReader reader(fromPath(path));
        reader.setDecideFormatFromContent(true);
        reader.setAutoTransform(true);
        if (!reader.canRead()) return nullptr;
        const QImage image = reader.read();
        if (image.isNull())
            fail("Cannot read the image {}: {}.", quote(path.string()),
                 lowercase(reader.errorString().toStdString()));
        return toTensor(image, wanted, options);
    };
}

}  // namespace scalpel

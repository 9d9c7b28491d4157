#include "io/png.hpp"

#include <dcmtk/ofstd/ofstd.h>
#include <png.h>

#include <vector>

#include "core/errors.hpp"

namespace braggtrace {

std::string png_data_url(std::span<const std::uint8_t> pixels, int width, const Palette& palette) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width;
    image.height = pixels.size() / width;
    image.format = PNG_FORMAT_RGBA_COLORMAP;
    image.colormap_entries = palette.size();

    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::vector<unsigned char> file(size);
    if (png_image_write_to_memory(&image, file.data(), &size, 0, pixels.data(), 0, palette.data()) == 0) {
        throw SystemError("cannot encode a picture: {}", image.message);
    }
    OFString text;
    OFStandard::encodeBase64(file.data(), size, text);
    return fmt::format("data:image/png;base64,{}", text.c_str());
}

}  // namespace braggtrace

#include "io/nifti_guards.hpp"

#include <nifti1_io.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <span>

#include "core/buffer.hpp"
#include "core/errors.hpp"

namespace braggtrace {
namespace {

template <class Real>
bool are_finite_reals(const Buffer<std::byte>& bytes) {
    const std::span values(reinterpret_cast<const Real*>(bytes.data()), bytes.size() / sizeof(Real));
    return std::ranges::all_of(values, [](Real value) { return std::isfinite(value); });
}

}  // namespace

UnambiguousName::UnambiguousName(const std::filesystem::path& path) : name_(path) {
    if (path.extension() != ".gz" || !std::filesystem::exists(path.parent_path() / path.stem())) return;
    std::string pattern = std::filesystem::temp_directory_path() / "braggtrace-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw SystemError("cannot create {}", pattern);
    folder_ = pattern;
    name_ = folder_ / path.filename();
    std::filesystem::create_symlink(std::filesystem::absolute(path), name_);
}

UnambiguousName::~UnambiguousName() {
    std::error_code ignored;
    if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

void check_nifti_data(const std::filesystem::path& path) {
    const UnambiguousName name(path);
    nifti_image* opened = nullptr;
    const std::unique_ptr<znzptr, void (*)(znzFile)> file(nifti_image_open(name.get().c_str(), "rb", &opened),
                                                          [](znzFile stream) { znzclose(stream); });
    const std::unique_ptr<nifti_image, void (*)(nifti_image*)> image(opened, nifti_image_free);
    if (!file) throw InputError("{}: its voxels cannot be read; export it again", path.string());
    znzseek(file.get(), image->iname_offset, SEEK_SET);
    const std::size_t pixels = static_cast<std::size_t>(image->nx) * image->ny;
    Buffer<std::byte> slice(pixels * image->nbyper);
    for (int k = 0; k < image->nz; ++k) {
        if (znzread(slice.data(), 1, slice.size(), file.get()) != slice.size())
            throw InputError("{}: the file is truncated; export it again", path.string());
        if (image->swapsize > 1 && image->byteorder != nifti_short_order())
            nifti_swap_Nbytes(pixels, image->swapsize, slice.data());
        if ((image->datatype == DT_FLOAT32 && !are_finite_reals<float>(slice)) ||
            (image->datatype == DT_FLOAT64 && !are_finite_reals<double>(slice)))
            throw InputError("{}: slice {} holds NaN or infinite values; correct the file", path.string(),
                             k + 1);
    }
}

}  // namespace braggtrace

#include "tests/support/images.hpp"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <fmt/format.h>

namespace braggtrace::test {

Ct numbered_ct() {
    Ct ct;
    ct.hu = Volume<std::int16_t>(Grid{{7, 6, 8}, {-4, 11, -30}, Eigen::Vector3d(1.5, 2, 2.5).asDiagonal()});
    for (int i = 0; i < std::ssize(ct.hu.values); ++i)
        ct.hu.values[i] = static_cast<std::int16_t>(8 * i - 1000);
    ct.study.uid = new_uid();
    ct.series_uid = new_uid();
    ct.frame_of_reference = new_uid();
    ct.position = "HFS";
    return ct;
}

std::filesystem::path slice_file(const std::filesystem::path& folder, int k) {
    return folder / fmt::format("ct_{:04}.dcm", k + 1);
}

void edit_dicom(const std::filesystem::path& path, const std::function<void(const DicomItem&)>& edit) {
    const DicomFile file = DicomFile::load(path);
    file.dcmtk().loadAllDataIntoMemory();
    edit(file.root());
    file.save(path);
}

Outline rectangle(double left, double right, double near, double far) {
    return {{left, near}, {right, near}, {right, far}, {left, far}};
}

Structure prism(const std::string& name, const std::string& type, const std::vector<Outline>& outlines,
                double first_height, double step, int count) {
    Structure structure;
    structure.name = name;
    structure.type = type;
    for (int p = 0; p < count; ++p) structure.planes.push_back({first_height + p * step, outlines});
    assign_slabs({&structure, 1});
    return structure;
}

bool same_grid(const Grid& a, const Grid& b) {
    return a.size == b.size && (a.origin - b.origin).norm() < 1e-3 && (a.steps - b.steps).norm() < 1e-3;
}

std::string refusal_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return {};
}

}  // namespace braggtrace::test

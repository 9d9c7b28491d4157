#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/structures.hpp"
#include "io/ct.hpp"
#include "io/dicom_file.hpp"

namespace braggtrace::test {

/// 7 × 6 × 8 voxels of 1.5 × 2 × 2.5 mm, each with a CT number of its own.
Ct numbered_ct();

/// The file that write_ct gives slice `k`.
std::filesystem::path slice_file(const std::filesystem::path& folder, int k);

/// Loads a DICOM file, lets `edit` change it, and saves it in its place.
void edit_dicom(const std::filesystem::path& path, const std::function<void(const DicomItem&)>& edit);

Outline rectangle(double left, double right, double near, double far);

/// The same outlines on `count` axial planes, with their slabs.
Structure prism(const std::string& name, const std::string& type, const std::vector<Outline>& outlines,
                double first_height, double step, int count);

/// Whether origin, steps and size agree to a micrometre.
bool same_grid(const Grid& a, const Grid& b);

/// The message of the InputError that `action` throws. Empty if it throws none.
std::string refusal_of(const std::function<void()>& action);

}  // namespace braggtrace::test

#pragma once

#include <filesystem>

#include "core/plan.hpp"
#include "io/dicom_file.hpp"
#include "io/study.hpp"

namespace braggtrace {

/// An RT Ion Plan that `read_plan` turns back into `plan`. A beam's spot shares must add up to 1. An empty
/// instance UID is replaced with a new one. Names are written as they are, so they must be in the study's
/// character set.
DicomFile make_plan_file(const Plan& plan, const Study& study);

void write_plan(const std::filesystem::path& path, const Plan& plan, const Study& study);

}  // namespace braggtrace

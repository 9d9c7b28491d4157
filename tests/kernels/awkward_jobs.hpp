#pragma once

#include <string>

#include "kernels/engine.hpp"

namespace braggtrace::test {

struct AwkwardJob {
    std::string name;
    Patient patient;
    std::vector<Field> fields;
    Grid grid;
    bool has_dose = true;

    DoseJob job() const { return {&patient, fields, grid}; }
};

/// Small jobs that between them reach every kernel, branch and shape of tile.
std::vector<AwkwardJob> awkward_jobs();

}  // namespace braggtrace::test

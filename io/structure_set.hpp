#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/structures.hpp"
#include "io/study.hpp"

namespace braggtrace {

class DicomFile;

struct StructureSet {
    /// The SOP instance UID.
    std::string uid;
    std::string frame_of_reference;
    /// Those that enclose a volume: points, lines and empty structures are left out.
    std::vector<Structure> structures;
    /// What the user should know, such as that a structure is left out.
    std::vector<std::string> notes = {};
};

/// Which structures to read. Parsing contours takes time, and a dose needs few of them.
enum class StructureChoice { all, those_that_change_the_dose };

StructureSet read_structure_set(const DicomFile& file, StructureChoice choice = StructureChoice::all);
StructureSet read_structure_set(const std::filesystem::path& path,
                                StructureChoice choice = StructureChoice::all);

/// The caller supplies the UIDs. Names are written as they are, so they must be in the study's character set.
void write_structure_set(const std::filesystem::path& path, const StructureSet& set, const Study& study);

}  // namespace braggtrace

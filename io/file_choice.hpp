#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "io/folder.hpp"

// Which of a folder's series and structure sets belong to a plan.

namespace braggtrace {

/// Keeps the candidates that pass, unless none does.
template <class T, class Test>
void prefer(std::vector<T>& candidates, Test passes) {
    if (std::ranges::any_of(candidates, passes)) std::erase_if(candidates, std::not_fn(passes));
}

/// What is known of the wanted series. Any of it may be empty.
struct SeriesWish {
    /// The user's choice (`--series`): a SeriesInstanceUID or a SeriesNumber. It must match.
    std::string choice;
    /// The series that the structure set was drawn on.
    std::string referenced_uid;
    /// The plan's.
    std::string frame_of_reference;
};

/// The only series, or the one that the wish singles out. Refuses, with a list, if that is ambiguous, and if
/// a damaged file may be one of its slices.
const CtSeries& choose_series(const Folder& folder, const SeriesWish& wish = {});

/// The structure set in that frame of reference; among several, the one with the plan's `referenced_uid`.
/// Null if there is none. Refuses, with a list, if that is ambiguous, and if a damaged file may be the one.
const DicomFile* choose_structure_set(const std::vector<const Folder*>& folders,
                                      const std::string& frame_of_reference,
                                      const std::string& referenced_uid);

/// The UID of the series that a structure set was drawn on. Empty if it states none.
std::string referenced_series_of(const DicomFile& structure_set);

}  // namespace braggtrace

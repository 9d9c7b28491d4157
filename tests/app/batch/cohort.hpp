#pragma once

#include <algorithm>

#include "io/text_table.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace::test {

/// A scene's files, `ct` and `plan.dcm`, with a manifest beside them and results in `out`.
struct Cohort : Scene {
    explicit Cohort(const std::string& manifest) {
        arguments();
        folder.write("manifest.csv", manifest);
    }

    std::vector<std::string> command(std::vector<std::string> words = {}) const {
        words.insert(words.begin(),
                     {program_folder() / "braggtrace", "batch", folder / "manifest.csv", "-o", folder / "out",
                      "--machine", "generic", "--calibration", "generic", "--backend", "cpu"});
        return words;
    }

    Outcome batch(std::vector<std::string> words = {}) const { return run(command(std::move(words))); }

    /// A column of summary.csv.
    std::vector<std::string> column(const std::string& heading) const {
        std::vector<TextRow> rows = parse_table(read_file(folder / "out/summary.csv"), ',');
        const std::vector<std::string>& header = rows.front().cells;
        const auto index = std::ranges::find(header, heading) - header.begin();
        std::vector<std::string> cells;
        for (TextRow& row : std::span(rows).subspan(1)) {
            row.cells.resize(header.size());
            cells.push_back(row.cells.at(index));
        }
        return cells;
    }
};

using Words = std::vector<std::string>;

}  // namespace braggtrace::test

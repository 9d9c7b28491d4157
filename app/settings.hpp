#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace braggtrace {

/// An option of a subcommand. Its name is also a key of the config file and a column of a manifest.
struct Option {
    std::string_view name;
    /// What the help shows for its value. Empty for a switch; "NAME..." or "X Y Z" if it takes several.
    std::string_view value;
    std::string_view help;

    bool is_switch() const { return value.empty(); }
    bool takes_several() const { return value.ends_with("...") || value == "X Y Z"; }
};

/// An option's name as people type it ("Output_Directory", "--ct_dir") in the form that `Option` has.
std::string canonical_option_name(std::string_view typed);
/// Null if there is none of that canonical name.
const Option* find_option(std::span<const Option> options, std::string_view name);

/// Options with their values as typed, from the command line, a config file or a row of a manifest. The
/// getters throw InputError, naming the option, for a value of the wrong form.
class Settings {
  public:
    /// The arguments that belong to no option.
    std::vector<std::string> operands;

    /// Adds one value. A relative path in it starts at `folder`.
    void add(const Option& option, std::string value, const std::filesystem::path& folder = {});
    /// Adds the value of a config line or a manifest cell, where semicolons part several values.
    void add_cell(const Option& option, std::string_view cell, const std::filesystem::path& folder);
    /// Takes from `defaults` each option that is not set here.
    void fill_from(const Settings& defaults);
    void erase(std::string_view name);

    bool has(std::string_view name) const;
    /// Throws InputError, listing the missing ones, unless all are set.
    void require(std::initializer_list<std::string_view> names) const;

    /// False if it is not set. In a file, a switch is yes/no, true/false, on/off or 1/0.
    bool flag(std::string_view name) const;
    std::optional<std::string> text(std::string_view name) const;
    std::vector<std::string> texts(std::string_view name) const;
    /// One of `choices`, in any letter case; the first of them if it is not set.
    std::string choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
    std::optional<double> number(std::string_view name, double lowest, double highest) const;
    /// With or without "%". Without, a value above 0 and below `least_bare` is refused: it may be a fraction
    /// of 1.
    std::optional<double> percent(std::string_view name, double least_bare, double highest) const;
    std::optional<int> integer(std::string_view name, int lowest, int highest) const;
    /// "X,Y,Z" or "X Y Z", mm.
    std::optional<Eigen::Vector3d> point(std::string_view name) const;
    /// Empty if it is not set.
    std::filesystem::path path(std::string_view name) const;
    /// `text`, which is part of the option's value, as a path.
    std::filesystem::path resolve(std::string_view name, std::string_view text) const;

  private:
    struct Entry {
        std::vector<std::string> values;
        std::filesystem::path folder;
    };
    std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace braggtrace

#include <dcmtk/dcmdata/dcspchrs.h>
#include <dcmtk/dcmdata/dctk.h>
#include <dcmtk/ofstd/ofchrenc.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "io/dicom_file.hpp"

namespace braggtrace {
namespace {

std::string_view without_padding(std::string_view value) {
    const auto is_padding = [](char letter) { return letter == ' ' || letter == '\0'; };
    while (!value.empty() && is_padding(value.front())) value.remove_prefix(1);
    while (!value.empty() && is_padding(value.back())) value.remove_suffix(1);
    return value;
}

/// DCMTK's own parser takes "1,5" for 1 and "12 mm" for 12.
std::vector<double> parse_number_strings(const DicomItem& item, DcmElement& element) {
    char* characters = nullptr;
    Uint32 length = 0;
    if (element.getString(characters, length).bad()) throw item.error(element.getTag(), "cannot be read");
    std::string_view rest = without_padding({characters, length});
    std::vector<double> values;
    while (!rest.empty()) {
        const std::size_t stop = std::min(rest.find('\\'), rest.size());
        std::string_view word = without_padding(rest.substr(0, stop));
        if (word.starts_with('+')) word.remove_prefix(1);
        const auto [end, failure] = std::from_chars(word.begin(), word.end(), values.emplace_back());
        if (failure != std::errc() || end != word.end())
            throw item.error(element.getTag(), fmt::format("holds {:?}, which is no number; correct the file",
                                                           word.substr(0, 32)));
        rest.remove_prefix(std::min(stop + 1, rest.size()));
    }
    return values;
}

template <class T>
std::vector<double> binary_numbers(const DicomItem& item, DcmElement& element,
                                   OFCondition (DcmElement::*get)(T*&)) {
    T* values = nullptr;
    if ((element.*get)(values).bad() || values == nullptr)
        throw item.error(element.getTag(), "cannot be read");
    return {values, values + element.getLength() / sizeof(T)};
}

std::vector<double> element_numbers(const DicomItem& item, DcmElement& element) {
    switch (element.ident()) {
        case EVR_DS:
        case EVR_IS:
            return parse_number_strings(item, element);
        case EVR_FL:
        case EVR_OF:
            return binary_numbers(item, element, &DcmElement::getFloat32Array);
        case EVR_FD:
        case EVR_OD:
            return binary_numbers(item, element, &DcmElement::getFloat64Array);
        case EVR_US:
            return binary_numbers(item, element, &DcmElement::getUint16Array);
        case EVR_SS:
            return binary_numbers(item, element, &DcmElement::getSint16Array);
        case EVR_UL:
            return binary_numbers(item, element, &DcmElement::getUint32Array);
        case EVR_SL:
            return binary_numbers(item, element, &DcmElement::getSint32Array);
        default:
            throw item.error(element.getTag(), "is not stored as numbers; export the file again");
    }
}

bool convert_to_utf8(const std::string& stored, std::string character_set, bool is_person, OFString& utf8) {
    // DCMTK asks iconv for the Japanese sets by names that glibc lacks. There, one encoding covers them all.
    if (character_set.find("IR 87") != std::string::npos ||
        character_set.find("IR 159") != std::string::npos) {
        OFCharacterEncoding japanese;
        return japanese.selectEncoding("ISO-2022-JP-2", "UTF-8").good() &&
               japanese.convertString(stored.data(), stored.size(), utf8).good();
    }
    // DCMTK takes an ISO 2022 term only in a list, though scanners write one alone.
    if (character_set.starts_with("ISO 2022")) character_set += "\\ISO 2022 IR 6";
    DcmSpecificCharacterSet converter;
    return converter.selectCharacterSet(character_set).good() &&
           converter.convertString(stored.data(), stored.size(), utf8, is_person ? "^=" : "").good();
}

void check_put(const OFCondition& status, const DcmTagKey& tag) {
    if (status.bad()) throw SystemError("cannot set {}: {}", DcmTag(tag).getTagName(), status.text());
}

}  // namespace

DicomItem DicomItem::named(std::string_view part) const {
    return {*item_, fmt::format("{}, {}", place_, part)};
}

InputError DicomItem::error(const DcmTagKey& tag, std::string_view problem) const {
    return InputError("{}: {} ({:04X},{:04X}) {}", place_, DcmTag(tag).getTagName(), tag.getGroup(),
                      tag.getElement(), problem);
}

// findAndGetElement allocates a search stack on every call, and does not use that the tags are in order.
DcmElement* DicomItem::find(const DcmTagKey& tag) const {
    for (DcmObject* object = nullptr; (object = item_->nextInContainer(object)) != nullptr;)
        if (object->getTag() >= tag)
            return object->getTag() == tag ? static_cast<DcmElement*>(object) : nullptr;
    return nullptr;
}

bool DicomItem::has(const DcmTagKey& tag) const {
    DcmElement* element = find(tag);
    return element != nullptr && !element->isEmpty();
}

std::string DicomItem::stored_text(const DcmTagKey& tag) const {
    DcmElement* element = find(tag);
    OFString value;
    // Any other representation would be spelt out in hexadecimal, however long a damaged file says it is.
    if (element != nullptr && element->isaString()) element->getOFStringArray(value, OFFalse);
    return std::string(without_padding({value.c_str(), value.size()}));
}

std::string DicomItem::text(const DcmTagKey& tag) const {
    std::string stored = stored_text(tag);
    const auto beyond_ascii = [](unsigned char letter) { return letter > 127 || letter == '\x1b'; };
    if (std::ranges::none_of(stored, beyond_ascii)) return stored;
    const std::string character_set =
        DicomItem(*item_->getRootItem(), "").stored_text(DCM_SpecificCharacterSet);
    if (OFString utf8; convert_to_utf8(stored, character_set, find(tag)->ident() == EVR_PN, utf8))
        return {utf8.c_str(), utf8.size()};
    std::ranges::replace_if(stored, beyond_ascii, '?');
    return stored;
}

std::string DicomItem::required_text(const DcmTagKey& tag) const {
    std::string value = text(tag);
    if (value.empty()) throw error(tag, "is missing; export the file again with it");
    return value;
}

std::vector<double> DicomItem::numbers(const DcmTagKey& tag) const {
    DcmElement* element = find(tag);
    if (element == nullptr || element->getLengthField() == 0) return {};
    std::vector<double> values = element_numbers(*this, *element);
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        throw error(tag, "holds a number that is NaN or infinite; correct the file");
    return values;
}

std::vector<double> DicomItem::numbers(const DcmTagKey& tag, std::size_t count) const {
    std::vector<double> values = numbers(tag);
    if (values.size() == count) return values;
    if (values.empty()) throw error(tag, "is missing; export the file again with it");
    throw error(tag, fmt::format("has {} values instead of {}; correct the file", values.size(), count));
}

std::size_t DicomItem::value_count(const DcmTagKey& tag) const {
    DcmElement* element = find(tag);
    return element == nullptr ? 0 : element->getVM();
}

Eigen::Vector3d DicomItem::point(const DcmTagKey& tag) const {
    return Eigen::Vector3d(numbers(tag, 3).data());
}

double DicomItem::number(const DcmTagKey& tag) const {
    return numbers(tag, 1).front();
}

std::optional<double> DicomItem::optional_number(const DcmTagKey& tag) const {
    return has(tag) ? std::optional(number(tag)) : std::nullopt;
}

int DicomItem::integer(const DcmTagKey& tag) const {
    const double value = number(tag);
    if (value != std::floor(value) || std::abs(value) > std::numeric_limits<int>::max())
        throw error(tag, fmt::format("is {}, where a whole number belongs; correct the file", value));
    return static_cast<int>(value);
}

std::optional<int> DicomItem::optional_integer(const DcmTagKey& tag) const {
    return has(tag) ? std::optional(integer(tag)) : std::nullopt;
}

std::vector<DicomItem> DicomItem::items(const DcmTagKey& tag) const {
    DcmElement* sequence = find(tag);
    if (sequence == nullptr || sequence->isEmpty()) return {};
    if (sequence->ident() != EVR_SQ) throw error(tag, "is not stored as a sequence; export the file again");
    std::vector<DicomItem> found;
    for (DcmObject* object = nullptr; (object = sequence->nextInContainer(object)) != nullptr;)
        found.emplace_back(*static_cast<DcmItem*>(object), place_);
    return found;
}

std::optional<DicomItem> DicomItem::first_item(const DcmTagKey& tag) const {
    const std::vector<DicomItem> all = items(tag);
    return all.empty() ? std::nullopt : std::optional(all.front());
}

void DicomItem::put(const DcmTagKey& tag, std::string_view value) const {
    check_put(value.empty() ? item_->insertEmptyElement(tag)
                            : item_->putAndInsertString(tag, value.data(), static_cast<Uint32>(value.size())),
              tag);
}

void DicomItem::put(const DcmTagKey& tag, double value) const {
    put_numbers(tag, {&value, 1});
}

// DCMTK's putAndInsertFloat64 writes a DS with six fixed decimals, which turns 2e-8 into 0.
void DicomItem::put_numbers(const DcmTagKey& tag, std::span<const double> values) const {
    if (DcmTag(tag).getEVR() == EVR_FL) {
        const std::vector<float> singles(values.begin(), values.end());
        check_put(item_->putAndInsertFloat32Array(tag, singles.data(), singles.size()), tag);
        return;
    }
    std::string joined;
    for (const double value : values)
        joined.append(joined.empty() ? 0 : 1, '\\').append(decimal_string(value));
    put(tag, joined);
}

void DicomItem::remove(const DcmTagKey& tag) const {
    item_->findAndDeleteElement(tag);
}

DicomItem DicomItem::append(const DcmTagKey& tag) const {
    constexpr int new_last_item = -2;
    DcmItem* added = nullptr;
    check_put(item_->findOrCreateSequenceItem(tag, added, new_last_item), tag);
    return {*added, place_};
}

}  // namespace braggtrace

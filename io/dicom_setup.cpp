#include "io/dicom_setup.hpp"

#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmdata/dctk.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <dcmtk/oflog/oflog.h>

#include <cstdlib>
#include <initializer_list>
#include <mutex>

namespace braggtrace {
namespace {

struct DictionaryRow {
    Uint16 group;
    Uint16 element;
    DcmEVR representation;
    const char* name;
};

constexpr std::initializer_list<DictionaryRow> dictionary_rows = {
#include "dicom_dictionary.inc"
};

/// The environment is DCMTK's only way to be told not to load its dictionary from text.
void load_embedded_dictionary() {
    // NOLINTBEGIN(concurrency-mt-unsafe): see set_up_dcmtk
    setenv(DCM_DICT_ENVIRONMENT_VARIABLE, "/dev/null", 1);
    DcmDataDictionary& dictionary = dcmDataDict.wrlock();
    unsetenv(DCM_DICT_ENVIRONMENT_VARIABLE);
    // NOLINTEND(concurrency-mt-unsafe)
    for (const DictionaryRow& row : dictionary_rows)
        dictionary.addEntry(new DcmDictEntry(row.group, row.element, DcmVR(row.representation), row.name, 1,
                                             DcmVariableVM, "DICOM", OFFalse, nullptr));
    dcmDataDict.wrunlock();
}

}  // namespace

void set_up_dcmtk() {
    static std::once_flag once;
    std::call_once(once, [] {
        OFLog::configure(OFLogger::OFF_LOG_LEVEL);
        load_embedded_dictionary();
        // Explicit VR stores arrays of over 64 KiB as UN: 8,192 spots in a layer, or a long contour.
        dcmEnableUnknownVRConversion.set(OFTrue);
    });
}

void set_up_decoders() {
    static std::once_flag once;
    std::call_once(once, [] {
        DJDecoderRegistration::registerCodecs();
        DJLSDecoderRegistration::registerCodecs();
        DcmRLEDecoderRegistration::registerCodecs();
    });
}

}  // namespace braggtrace

// One DICOM file's bytes as an Enhanced CT, an RT Dose and a structure set, through to the patient.
#include <sys/mman.h>
#include <unistd.h>

#include "core/calibration.hpp"
#include "core/patient_setup.hpp"
#include "io/ct.hpp"
#include "io/file_choice.hpp"
#include "io/rt_dose.hpp"
#include "io/structure_set.hpp"

int fuzz_image(const char* data, std::size_t size) asm("LLVMFuzzerTestOneInput");

int fuzz_image(const char* data, std::size_t size) {
    using namespace braggtrace;
    static const int file = memfd_create("image", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) return -1;
    try {
        const Folder folder = scan_folder(fmt::format("/proc/self/fd/{}", file));
        for (const DicomFile& dose : folder.doses) read_rt_dose(dose);
        for (const DicomFile& set : folder.structure_sets) {
            const Grid grid{{8, 8, 8}, {-70, -70, -70}, 20 * Eigen::Matrix3d::Identity()};
            prepare_patient({grid, 0}, {{{-1000, 0, 0}, {0, 1, 1}}}, read_structure_set(set).structures);
        }
        read_ct(choose_series(folder));
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}

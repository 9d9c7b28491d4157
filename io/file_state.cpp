#include "io/file_state.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/container_hash/hash.hpp>
#include <cerrno>
#include <fstream>

#include "core/buffer.hpp"
#include "core/errors.hpp"

namespace braggtrace {

Digest text_digest(std::string_view text) {
    return std::hash<std::string_view>()(text);
}

Digest stamp_digest(const std::filesystem::path& file) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) return 0;
    return text_digest(fmt::format("{} {} {} {}.{} {}.{}", file.filename().string(), status.st_ino,
                                   status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                   status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
}

Digest content_digest(const std::filesystem::path& file) {
    // A slice of a CT takes one read, and stays in the cache.
    static thread_local Buffer<char> chunk(std::size_t{576} << 10);
    std::ifstream in(file, std::ios::binary);
    std::size_t digest = 0;
    while (in) {
        in.read(chunk.data(), std::ssize(chunk));
        boost::hash_combine(digest, text_digest({chunk.data(), static_cast<std::size_t>(in.gcount())}));
    }
    return in.eof() ? digest : 0;
}

FileLock::FileLock(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0)
        throw SystemError("cannot write {}: {}", file.string(), std::generic_category().message(errno));
    // A file system without locks is still good for runs that keep out of each other's way.
    flock(descriptor_, LOCK_EX);
}

FileLock::~FileLock() {
    close(descriptor_);
}

}  // namespace braggtrace

#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

// Telling whether a file has changed. The digests guard against accident, not against forgery.

namespace braggtrace {

using Digest = std::uint64_t;

Digest text_digest(std::string_view text);

/// Of the file's name, inode, size and times: quick, and changed by every write, but also by a copy or a new
/// hard link. Zero if there is no such file.
Digest stamp_digest(const std::filesystem::path& file);

/// Of all its bytes. Zero if it cannot be read.
Digest content_digest(const std::filesystem::path& file);

/// Waits until no other holds the file, which it creates, and holds it until destroyed or killed.
class FileLock {
  public:
    explicit FileLock(const std::filesystem::path& file);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

  private:
    int descriptor_;
};

}  // namespace braggtrace

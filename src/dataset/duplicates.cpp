#include "duplicates.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>
#include <string_view>
#include <unordered_map>

#include "spikemotion/core/overloaded.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/random.h"
#include "spikemotion/dataset/directory_contents.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

// Each level costs more than the last, and is computed only for recordings that still collide.
enum class DigestLevel { kSize, kMiddle, kFull };

using Digest = std::optional<uint64_t>;

constexpr size_t kMiddleBytes = 4096;
constexpr size_t kBlockBytes = 65536;

uint64_t combine_digests(uint64_t digest, uint64_t next) {
  return Random(digest).fork(next).bits();
}
uint64_t hash_bytes(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

template <class T>
Digest compute_memory_digest(const std::vector<T>& values, DigestLevel level) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  if (bytes.empty()) return std::nullopt;
  if (level == DigestLevel::kSize) return bytes.size();
  return hash_bytes(level == DigestLevel::kMiddle ? bytes.substr(bytes.size() / 2, kMiddleBytes)
                                                  : bytes);
}

Digest compute_file_digest(const fs::path& path, DigestLevel level) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  if (error || size == 0) return std::nullopt;
  if (level == DigestLevel::kSize) return size;
  std::ifstream file(path, std::ios::binary);
  if (level == DigestLevel::kMiddle) file.seekg(static_cast<std::streamoff>(size / 2));
  if (!file) return std::nullopt;
  std::string block(level == DigestLevel::kMiddle ? kMiddleBytes : kBlockBytes, '\0');
  uint64_t digest = 0;
  do {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    digest = combine_digests(digest, hash_bytes(std::string_view(block).substr(0, file.gcount())));
  } while (file && level == DigestLevel::kFull);
  return file.bad() ? std::nullopt : Digest(digest);
}

Digest compute_directory_digest(const fs::path& directory, DigestLevel level) {
  Paths frames = list_directory(directory).images;
  if (frames.empty()) return std::nullopt;
  uint64_t digest = frames.size();
  if (level != DigestLevel::kFull) frames = {frames[frames.size() / 2]};
  for (const fs::path& frame : frames)
    digest = combine_digests(digest, compute_file_digest(frame, level).value_or(0));
  return digest;
}

Digest compute_recording_digest(const Recording& recording, DigestLevel level) {
  const Overloaded compute{
      [&](const Clip& clip) { return compute_memory_digest(clip.pixels.values, level); },
      [&](const PoseSequence& pose) { return compute_memory_digest(pose.joints.values, level); },
      [&](const ResponseSequence& responses) {
        return compute_memory_digest(responses.values.values, level);
      },
      [&](const EventStream& stream) -> Digest {
        if (stream.events.empty()) return std::nullopt;
        uint64_t digest = stream.events.size();
        // By field, since the padding bytes of an Event are indeterminate.
        for (const Event& event :
             stream.events | std::views::take(level == DigestLevel::kFull ? digest : 64)) {
          digest = combine_digests(digest + event.t,
                                   (uint64_t{event.x} << 32) | (uint64_t{event.y} << 8) | event.p);
        }
        return digest;
      }};
  return std::visit(compute, recording);
}

// Nullopt for an empty or unreadable recording, which is never a duplicate.
Digest compute_digest(const Sample& sample, DigestLevel level) {
  if (sample.clip) return compute_memory_digest(sample.clip->pixels.values, level);
  if (sample.recording) return compute_recording_digest(*sample.recording, level);
  std::error_code ignored;
  return fs::is_directory(sample.path, ignored) ? compute_directory_digest(sample.path, level)
                                                : compute_file_digest(sample.path, level);
}

}  // namespace

std::vector<size_t> find_sources(const Dataset& dataset, std::span<const size_t> samples) {
  const auto get_sample = [&](size_t i) -> const Sample& { return dataset.samples[samples[i]]; };
  std::vector<size_t> sources(samples.size());
  std::vector<size_t> candidates;
  std::map<std::pair<const void*, std::string>, size_t> first_by_identity;
  fs::path previous_path;
  std::string real_path;
  for (size_t i = 0; i < samples.size(); ++i) {
    const void* memory = get_sample(i).clip.get();
    if (!memory) memory = get_sample(i).recording.get();
    sources[i] = i;
    if (!memory && get_sample(i).path.empty()) continue;
    // Resolving a path takes system calls, and consecutive excerpts mostly share one.
    if (!memory && get_sample(i).path != previous_path) {
      previous_path = get_sample(i).path;
      real_path = get_real_path(previous_path);
    }
    sources[i] = first_by_identity.try_emplace({memory, memory ? "" : real_path}, i).first->second;
    if (sources[i] == i) candidates.push_back(i);
  }

  std::vector<Digest> digests(samples.size(), 0);
  for (const DigestLevel level : {DigestLevel::kSize, DigestLevel::kMiddle, DigestLevel::kFull}) {
    parallel_for(candidates.size(), [&](size_t n) {
      Digest& digest = digests[candidates[n]];
      const Digest next = compute_digest(get_sample(candidates[n]), level);
      digest = next ? Digest(combine_digests(digest.value_or(0), *next)) : std::nullopt;
    });
    std::unordered_map<Digest, size_t> counts;
    for (const size_t i : candidates) ++counts[digests[i]];
    std::erase_if(candidates, [&](size_t i) { return !digests[i] || counts[digests[i]] == 1; });
  }

  std::unordered_map<Digest, size_t> first_by_digest;
  for (const size_t i : candidates) {
    sources[i] = first_by_digest.try_emplace(digests[i], i).first->second;
  }
  for (size_t& source : sources) source = sources[source];
  return sources;
}

}  // namespace spikemotion

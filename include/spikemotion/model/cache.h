#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace spikemotion {

/// Results by key and sample index, in bytes taken from a budget that several caches share. The
/// first results stay and later ones are dropped: work passes over the samples in a cycle, where
/// evicting the least recently used would never give a hit. Thread-safe.
template <class T>
class Cache {
 public:
  Cache(std::atomic<size_t>& free_bytes, bool is_enabled)
      : free_bytes_(free_bytes), is_enabled_(is_enabled) {}

  void enable() { is_enabled_ = true; }
  bool is_enabled() const { return is_enabled_; }

  /// `key` must spell out all that a result depends on besides `sample`.
  std::shared_ptr<const T> find(const std::string& key, size_t sample) const {
    const std::lock_guard lock(mutex_);
    return find_unlocked(key, sample);
  }

  /// Whether an insertion has failed for lack of budget since the last clear().
  bool is_full() const { return is_full_; }

  void insert(const std::string& key, size_t sample, std::shared_ptr<const T> result,
              size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (!is_enabled_ || find_unlocked(key, sample)) return;
    size_t available = free_bytes_;
    do {
      if (available >= bytes) continue;
      is_full_ = true;
      return;
    } while (!free_bytes_.compare_exchange_weak(available, available - bytes));
    entries_[key].emplace(sample, std::move(result));
    used_bytes_ += bytes;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
    is_full_ = false;
    free_bytes_ += std::exchange(used_bytes_, 0);
  }

 private:
  std::shared_ptr<const T> find_unlocked(const std::string& key, size_t sample) const {
    const auto results = entries_.find(key);
    if (results == entries_.end()) return nullptr;
    const auto result = results->second.find(sample);
    return result == results->second.end() ? nullptr : result->second;
  }

  std::atomic<size_t>& free_bytes_;
  std::atomic<bool> is_enabled_;
  std::atomic<bool> is_full_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, std::map<size_t, std::shared_ptr<const T>>> entries_;
  size_t used_bytes_ = 0;
};

}  // namespace spikemotion

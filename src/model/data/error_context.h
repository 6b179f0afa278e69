#pragma once

#include "spikemotion/core/error.h"
#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// Calls `work`, and puts the sample's path before the message of any InputError.
template <class Work>
auto run_for_sample(const Sample& sample, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    fail("{}: {}", sample.path.string(), error.what());
  }
}

}  // namespace spikemotion

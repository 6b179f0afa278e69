#include "spikemotion/core/random.h"

#include <cmath>
#include <numbers>

namespace spikemotion {

Random Random::fork(std::string_view purpose) const {
  Random child = fork(purpose.size());
  for (const char character : purpose) child = child.fork(static_cast<unsigned char>(character));
  return child;
}

Random Random::fork(uint64_t index) const {
  return Random(Random(Random(state_).bits() ^ index).bits());
}

uint64_t Random::bits() {
  uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

double Random::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

size_t Random::uniform_index(size_t bound) { return bits() % bound; }

double Random::normal(double mean, double deviation) {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return mean + deviation * radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace spikemotion

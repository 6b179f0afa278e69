#pragma once

namespace spikemotion {

/// A visitor made of lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace spikemotion

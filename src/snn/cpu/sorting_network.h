#pragma once

#include <cstddef>
#include <cstdint>

namespace spikemotion {

/// Batcher's odd-even merge network, built at compile time. Each step is scheduled as late as
/// possible, so that few wires are live at once and long networks stay in registers.
class SortingNetwork {
 public:
  static constexpr size_t kMaxWires = 32;
  static constexpr size_t kMaxSteps = 160;

  struct Step {
    /// Loads input `wire`, leaves the minimum in `wire` and the maximum in wire `other`, or stores
    /// `wire` as output `other`.
    enum Action : uint8_t { kLoad, kCompare, kStore };
    Action action = kLoad;
    uint8_t wire = 0;
    uint8_t other = 0;
  };

  /// Merges `run_count` consecutive sorted runs of `run_length`, and then one of `last_length`.
  constexpr SortingNetwork(size_t run_count, size_t run_length, size_t last_length = 0) {
    const Run leading = merge_inputs(run_count, run_length);
    const Run result = merge_runs(leading, add_inputs(last_length));
    for (size_t i = 0; i < result.size; ++i) {
      schedule_node(last_nodes_[result.wires[i]]);
      steps[step_count++] = {Step::kStore, result.wires[i], static_cast<uint8_t>(i)};
    }
  }

  size_t wire_count = 0;
  size_t step_count = 0;
  Step steps[kMaxSteps];

 private:
  /// Wires in ascending order of their values.
  struct Run {
    constexpr void push_back(uint8_t wire) { wires[size++] = wire; }
    constexpr Run take_alternate(size_t first) const {
      Run half;
      for (size_t i = first; i < size; i += 2) half.push_back(wires[i]);
      return half;
    }

    size_t size = 0;
    uint8_t wires[kMaxWires] = {};
  };
  struct Node {
    Step step;
    size_t dependencies[2] = {};
    bool is_scheduled = false;
  };

  constexpr Run add_inputs(size_t count) {
    Run run;
    while (run.size < count) {
      const auto wire = static_cast<uint8_t>(wire_count++);
      nodes_[node_count_] = {{Step::kLoad, wire}};
      last_nodes_[wire] = node_count_++;
      run.push_back(wire);
    }
    return run;
  }

  constexpr void add_comparator(uint8_t low, uint8_t high) {
    nodes_[node_count_] = {{Step::kCompare, low, high}, {last_nodes_[low], last_nodes_[high]}};
    last_nodes_[low] = last_nodes_[high] = node_count_++;
  }

  constexpr Run merge_inputs(size_t run_count, size_t run_length) {
    if (run_count == 1) return add_inputs(run_length);
    const Run lower = merge_inputs(run_count / 2, run_length);
    return merge_runs(lower, merge_inputs(run_count - run_count / 2, run_length));
  }

  constexpr Run merge_runs(const Run& a, const Run& b) {
    if (a.size == 0) return b;
    if (b.size == 0) return a;
    if (a.size + b.size == 2) {
      add_comparator(a.wires[0], b.wires[0]);
      return {2, {a.wires[0], b.wires[0]}};
    }
    const Run even = merge_runs(a.take_alternate(0), b.take_alternate(0));
    const Run odd = merge_runs(a.take_alternate(1), b.take_alternate(1));
    Run merged{1, {even.wires[0]}};
    for (size_t i = 0; merged.size < a.size + b.size; ++i) {
      if (i < odd.size) merged.push_back(odd.wires[i]);
      if (i + 1 < even.size) merged.push_back(even.wires[i + 1]);
      if (i < odd.size && i + 1 < even.size) add_comparator(odd.wires[i], even.wires[i + 1]);
    }
    return merged;
  }

  constexpr void schedule_node(size_t index) {
    Node& node = nodes_[index];
    if (node.is_scheduled) return;
    if (node.step.action == Step::kCompare) {
      for (const size_t dependency : node.dependencies) schedule_node(dependency);
    }
    steps[step_count++] = node.step;
    node.is_scheduled = true;
  }

  Node nodes_[kMaxSteps];
  size_t node_count_ = 0;
  /// The last node on each wire.
  size_t last_nodes_[kMaxWires] = {};
};

template <size_t kRunCount, size_t kRunLength, size_t kLastLength = 0>
inline constexpr SortingNetwork kMergeNetwork(kRunCount, kRunLength, kLastLength);

}  // namespace spikemotion

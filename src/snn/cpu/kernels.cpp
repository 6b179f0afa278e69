#include "cpu/kernels.h"

#include <algorithm>
#include <memory>

#include "cpu/kernel_selection.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// On x86's baseline, the specialised kernels would take longer to compile than on AVX2 and AVX-512.
#undef SPIKEMOTION_SPECIALIZED_KERNELS
#define SPIKEMOTION_SPECIALIZED_KERNELS (HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SSE2)

#include "cpu/fields-inl.h"
#include "cpu/float_neurons-inl.h"
#include "cpu/spikes-inl.h"
#if SPIKEMOTION_SPECIALIZED_KERNELS
#include "cpu/integer_neurons-inl.h"
#include "cpu/square_fields-inl.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {
namespace {

/// The density is the clip's. The other members describe the input under `band`.
HWY_NOINLINE InputSummary summarize_input(const LayerPass& pass, Band band) {
  const Extent kernel = pass.layer.kernel;
  const Extent stride = pass.layer.stride;
  const int last_y = (band.rows.end - 1) * stride.height + kernel.height - 1;
  const int end_frame = (band.frames.end - 1) * stride.frames + kernel.frames;
  // Integers and no branches, so that the loop vectorises.
  int inexact = 0;
  uint32_t min_x_difference = 1;
  for (int frame = band.frames.begin * stride.frames; frame < end_frame; ++frame) {
    const std::span spikes(pass.input.row(frame, band.rows.begin * stride.height).begin(),
                           pass.input.row(frame, last_y).end());
    if (spikes.empty()) continue;
    inexact |= NarrowKeys::is_inexact(spikes[0].time);
    for (size_t i = 1; i < spikes.size(); ++i) {
      inexact |= NarrowKeys::is_inexact(spikes[i].time);
      min_x_difference = std::min<uint32_t>(min_x_difference, spikes[i].x ^ spikes[i - 1].x);
    }
  }
  return {.density = 1.0 * pass.input.events.size() / pass.input.shape.size(),
          .has_exact_ticks = inexact == 0,
          .has_one_plane = min_x_difference != 0};
}

uint64_t run_sorter(SorterKind sorter, const LayerPass& pass, Band band, NeuronKernel& neurons) {
  switch (sorter) {
#if SPIKEMOTION_SPECIALIZED_KERNELS
    case SorterKind::kNarrow:
      return sort_band<FieldSorter<NarrowKeys>>(pass, band, neurons);
    case SorterKind::kSquare3:
      return sort_band<SquareSorter<3>>(pass, band, neurons);
    case SorterKind::kSquare5:
      return sort_band<SquareSorter<5>>(pass, band, neurons);
#endif
    default:
      return sort_band<FieldSorter<WideKeys>>(pass, band, neurons);
  }
}

std::unique_ptr<NeuronKernel> make_neurons([[maybe_unused]] NeuronKind kind, const LayerPass& pass,
                                           BandOutput& output) {
#if SPIKEMOTION_SPECIALIZED_KERNELS
  if (kind == NeuronKind::kInteger) return std::make_unique<IntegerNeurons>(pass, output);
#endif
  return std::make_unique<FloatNeurons>(pass, output);
}

/// Returns the band's activity, except for its spike count.
HWY_NOINLINE Activity run_band(const LayerPass& pass, Band band, BandOutput& output) {
  const KernelSelection kernels =
      select_kernels(pass.layer, pass.integer_weights != nullptr, summarize_input(pass, band),
                     SPIKEMOTION_SPECIALIZED_KERNELS);
  const std::unique_ptr<NeuronKernel> neurons = make_neurons(kernels.neurons, pass, output);
  const uint64_t filter_count = pass.output.channels;
  return {.neurons = filter_count * band.count_rows() * pass.output.width,
          .synaptic_operations = filter_count * run_sorter(kernels.sorter, pass, band, *neurons)};
}

void fire_band(const LayerPass& pass, Band band, Extent window, cpu::BandSpikes& result) {
  SpikeListOutput list(pass, result);
  if (window == Extent{}) {
    result.activity = run_band(pass, band, list);
    result.activity.spikes = result.count;
    list.advance_to_row(band.count_rows() - 1);
  } else {
    MinPoolingOutput pooling(pass, band, window);
    result.activity = run_band(pass, band, pooling);
    result.activity.spikes = pooling.write_to(list);
  }
}

BandSums pool_band(const LayerPass& pass, Band band, float target_time, Extent cells) {
  BandSums result(pass, band, cells);
  SumPoolingOutput output(pass, band, target_time, cells, result);
  result.activity = run_band(pass, band, output);
  result.activity.spikes = output.count_spikes();
  return result;
}

}  // namespace
}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikemotion {

HWY_EXPORT(encode_latencies);
HWY_EXPORT(list_spikes);
HWY_EXPORT(pool_earliest);
HWY_EXPORT(fire_band);
HWY_EXPORT(pool_band);
HWY_EXPORT(find_winner);

std::optional<Spikes> cpu::encode_latencies(const Volume<float>& responses) {
  return HWY_DYNAMIC_DISPATCH(encode_latencies)(responses);
}

Spikes cpu::list_spikes(const Volume<float>& times) {
  return HWY_DYNAMIC_DISPATCH(list_spikes)(times);
}

Spikes cpu::pool_earliest(const Spikes& spikes, Extent window) {
  return HWY_DYNAMIC_DISPATCH(pool_earliest)(spikes, window);
}

void cpu::fire_band(const LayerPass& pass, Band band, Extent window, BandSpikes& result) {
  HWY_DYNAMIC_DISPATCH(fire_band)(pass, band, window, result);
}

BandSums cpu::pool_band(const LayerPass& pass, Band band, float target_time, Extent cells) {
  return HWY_DYNAMIC_DISPATCH(pool_band)(pass, band, target_time, cells);
}

const Spike* cpu::find_winner(const FilterBank& bank, std::span<const float> patch,
                              WinnerTakeAllBuffers& buffers) {
  return HWY_DYNAMIC_DISPATCH(find_winner)(bank, patch, buffers);
}

}  // namespace spikemotion
#endif

// Timelines of long recordings, their evaluation, and live input.
#include "bindings.h"
#include "spikemotion/experiment/timeline_evaluation.h"
#include "spikemotion/report/timelines.h"

namespace spikemotion::python {
namespace {

using SharedTimelineEvaluation = Shared<TimelineEvaluation>;
using SegmentTuple = std::tuple<double, double, std::string, double>;
using SegmentTuples = std::vector<SegmentTuple>;
using TimelineJobTuple = std::tuple<Indices, Indices, uint64_t>;
using TimelineResultTuple = std::pair<std::vector<SegmentTuples>, std::vector<SegmentTuples>>;

SegmentTuples pack_segments(const std::vector<Segment>& segments) {
  return map_vector(segments, [](const Segment& segment) {
    const auto& [start, end, label, score] = segment;
    return SegmentTuple(start, end, label, score);
  });
}

std::vector<Segment> unpack_segments(const SegmentTuples& segments) {
  return map_vector(
      segments, [](const SegmentTuple& segment) { return std::make_from_tuple<Segment>(segment); });
}

Task label_recording(const Shared<Model>& model, const Dataset& dataset) {
  return Task([model, source = dataset.samples.at(0)](TaskChannel& channel) {
    std::vector<Segment> segments;
    const auto append_segment = [&](const Segment& segment) {
      segments.push_back(segment);
      // There is no total to report, but this is where cancellation takes effect.
      channel.monitor.on_progress("", 0, 0);
    };
    label_timeline(*model, source, append_segment, channel.monitor);
    return pack_segments(segments);
  });
}

auto summarize_segments(const SegmentTuples& segments) {
  return map_vector(summarize_bouts(unpack_segments(segments), {}), [](const BoutSummary& row) {
    return std::tuple(row.label, row.bout_count, row.total_seconds, row.mean_seconds,
                      row.first_start);
  });
}

Task run_timeline_evaluation(const Dataset& dataset, const Recipe& recipe,
                             const EvaluationOptionsTuple& packed_options) {
  return Task([=, options = unpack_options(packed_options)](TaskChannel& channel) {
    const TimelineRunner runner = [&](const Recipe&, std::span<const TimelineJob> jobs) {
      const auto pack_job = [](const TimelineJob& job) {
        const auto& [fold, seed] = job;
        return TimelineJobTuple(fold.train, fold.test, seed);
      };
      const auto unpack_result = [](const TimelineResultTuple& result) {
        return TimelineJobResult{map_vector(result.first, unpack_segments),
                                 map_vector(result.second, unpack_segments)};
      };
      return map_vector(
          channel.call_python<std::vector<TimelineResultTuple>>(map_vector(jobs, pack_job)),
          unpack_result);
    };
    return Shared(evaluate_timeline_with(runner, dataset, recipe, options, channel.monitor));
  });
}

Task run_timeline_batch(const Dataset& dataset, const Recipe& recipe,
                        const std::vector<TimelineJobTuple>& packed_jobs) {
  return Task([=](TaskChannel& channel) {
    const auto jobs = map_vector(packed_jobs, [](const TimelineJobTuple& job) {
      const auto& [train, test, seed] = job;
      return TimelineJob{{"", train, test}, seed};
    });
    Workspace workspace(dataset, channel.monitor);
    return map_vector(run_timeline_jobs(workspace, recipe, jobs),
                      [](const TimelineJobResult& result) {
                        const auto& [expected, predicted] = result;
                        return TimelineResultTuple(map_vector(expected, pack_segments),
                                                   map_vector(predicted, pack_segments));
                      });
  });
}

Task score_model_timelines(const Shared<Model>& model, const Dataset& dataset) {
  return Task([=](TaskChannel& channel) {
    Workspace workspace(dataset, channel.monitor);
    return Shared(evaluate_timeline(workspace, *model));
  });
}

class SharedLiveStream {
 public:
  SharedLiveStream(const Shared<Model>& model, double rate, const RegionTuple& crop)
      : state_(std::make_shared<State>(LiveStream(*model, rate, unpack_region(crop)))) {}

  Task push(Volume<uint8_t> pixels) const {
    return Task([state = state_, frame = std::move(pixels)](TaskChannel&) {
      const std::lock_guard lock(state->mutex);
      return pack_segments(state->stream.push(frame.values, frame.shape));
    });
  }

  Task close() const {
    return Task([state = state_](TaskChannel&) {
      const std::lock_guard lock(state->mutex);
      return pack_segments(state->stream.close());
    });
  }

 private:
  // A push that Ctrl-C interrupted may still be running when the next call starts.
  struct State {
    LiveStream stream;
    std::mutex mutex;
  };
  std::shared_ptr<State> state_;
};

}  // namespace

void bind_timeline(nb::module_& module, nb::class_<Shared<Model>>& model_class) {
  using nb::arg;
  model_class.def("label_timeline", label_recording)
      .def("evaluate_timeline", score_model_timelines);
  module.def("summarize_bouts", summarize_segments);
  nb::class_<SharedLiveStream>(module, "LiveStream")
      .def(nb::init<const Shared<Model>&, double, const RegionTuple&>(), arg("model"), arg("rate"),
           arg("crop").none())
      .def("push", &SharedLiveStream::push)
      .def("close", &SharedLiveStream::close);

  nb::class_<SharedTimelineEvaluation>(module, "TimelineEvaluation")
      .def("format_text",
           [](const SharedTimelineEvaluation& self) {
             return decode_text(format_timeline_evaluation_text(*self));
           })
      .def("format_json",
           [](const SharedTimelineEvaluation& self) {
             return format_timeline_evaluation_json(*self);
           })
      .def("format_page", [](const SharedTimelineEvaluation& self) {
        return Task([=](TaskChannel&) { return Text{format_timeline_evaluation_page(*self)}; });
      });
  module.def("evaluate_timeline", run_timeline_evaluation);
  module.def("run_timeline_jobs", run_timeline_batch);
}

}  // namespace spikemotion::python

#include <algorithm>
#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/report/results.h"
#include "spikemotion/report/segments.h"
#include "spikemotion/report/timelines.h"
#include "terminal.h"

namespace spikemotion::cli {
namespace {

struct PredictCommand {
  std::string model_path;
  std::vector<std::string> paths;
  InputOptions input;
  /// Its CSV file is --summary.
  OutputOptions output;
  bool timeline = false;
  bool vtt = false;
  bool live = false;

  bool has_output_files() const { return !output.csv.empty() || !output.report.empty(); }

  int run(const Monitor& monitor) const {
    if (vtt && (output.json || paths.size() > 1)) {
      throw UsageError("--vtt takes one file, and no --json");
    }
    std::vector<std::filesystem::path> inputs(std::from_range, paths);
    inputs.emplace_back(model_path);
    output.check_paths(inputs);
    const Model model = load_model(model_path);
    return timeline || vtt || live || has_output_files() ? label_recordings(model, monitor)
                                                         : label_clips(model, monitor);
  }

  int label_recordings(const Model& model, const Monitor& monitor) const {
    int status = 0;
    std::vector<RecordingTimeline> timelines;
    for (const std::string& path : paths) {
      RecordingTimeline result{input.apply_to({path})};
      const auto on_segment = [&](const Segment& segment) {
        if (has_output_files()) result.predicted.push_back(segment);
        if (vtt && segment.start <= 0) print_result(kWebVttHeader);
        print_result(
            vtt ? format_segment_cue(segment)
                : (output.json || live ? format_segment_json : format_segment_text)(path, segment));
      };
      try {
        if (live) {
          label_live(model, result.source, on_segment, monitor);
        } else {
          label_timeline(model, result.source, on_segment, monitor);
        }
        timelines.push_back(std::move(result));
      } catch (const InputError& error) {
        print_message(error.what());
        status = 1;
      }
    }
    if (timelines.empty()) return status;
    output.write_result(
        {.csv = format_bout_summary_csv(timelines, model.classes),
         .page = output.report.empty()
                     ? ""
                     : format_timeline_page(model, timelines, {get_command_line()})});
    return status;
  }

  int label_clips(const Model& model, const Monitor& monitor) const {
    // Results come out in order, a batch at a time, so that an interruption loses few.
    constexpr size_t kBatchSize = 64;
    Progress progress(monitor, "labelling", paths.size());
    int status = 0;
    for (size_t begin = 0; begin < paths.size(); begin += kBatchSize) {
      std::vector<std::string> lines(std::min(kBatchSize, paths.size() - begin));
      std::vector<std::string> errors(lines.size());
      parallel_for(lines.size(), [&](size_t i) {
        const std::string& path = paths[begin + i];
        try {
          const Prediction prediction = predict(model, input.apply_to({path}), monitor);
          lines[i] = (output.json ? format_prediction_json : format_prediction_text)(model, path,
                                                                                     prediction);
        } catch (const InputError& error) {
          errors[i] = error.what();
        } catch (const std::exception& error) {
          errors[i] = path + ": could not be labelled, perhaps for lack of memory: " + error.what();
        }
        progress.advance();
      });
      for (size_t i = 0; i < lines.size(); ++i) {
        print_result(lines[i]);
        print_message(errors[i]);
        if (!errors[i].empty()) status = 1;
      }
    }
    return status;
  }

  void add_options(CLI::App& app) {
    app.description("Label clips, long recordings or live input with a trained model");
    app.footer(
        "Prints the path, the label and its probability. A bad file does not stop the others.\n\n"
        "Examples:\n  spikemotion predict actions.safetensors new/*.mp4\n"
        "  spikemotion predict actions.safetensors long.mp4 --timeline --summary bouts.csv");
    add_model_argument(app, model_path);
    app.add_option("FILE", paths,
                   "Videos, images, directories of frames, pose or event files; - is video on "
                   "standard input")
        ->type_name("")
        ->required();
    input.add_to(app);
    app.add_flag("--timeline", timeline,
                 "Label a recording of any length as segments: start, end, label and score");
    app.add_flag("--vtt", vtt, "Print the timeline as WebVTT subtitles");
    add_path_option(app, "--summary", output.csv,
                    "Write the timeline's bouts, durations and first occurrences as CSV");
    output.add_to(app, /*with_csv=*/false);
    app.add_flag("--live", live, "Print the current label as JSON at each window step")
        ->excludes("--timeline", "--vtt", "--summary", "--report");
  }
};

}  // namespace

CommandRunner define_predict(CLI::App& app) { return define_command<PredictCommand>(app); }

}  // namespace spikemotion::cli

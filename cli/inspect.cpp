#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/core/files.h"
#include "spikemotion/report/experiments.h"
#include "spikemotion/report/pages.h"

namespace spikemotion::cli {
namespace {

struct InspectCommand {
  std::string model_path;
  std::string input_path;
  std::string image_directory;
  InputOptions input;
  OutputOptions output;

  int run(const Monitor& monitor) const {
    output.check_paths({model_path, input_path});
    const Model model = load_model(model_path);
    const auto clip =
        input_path.empty()
            ? nullptr
            : std::make_unique<Inspection>(inspect(model, input.apply_to({input_path}), monitor));
    Rendered result{format_inspection_text(model, clip.get()),
                    format_inspection_json(model, clip.get())};
    if (!image_directory.empty()) {
      std::filesystem::create_directories(image_directory);
      for (const auto& [name, bytes] : render_layer_images(model, clip.get())) {
        const std::filesystem::path path = std::filesystem::path(image_directory) / name;
        std::error_code missing;
        if (equivalent(path, input_path, missing)) {
          fail("{}: this is an input of the command; write to another directory", path.string());
        }
        write_file(path, bytes);
      }
    } else if (output.report.empty()) {
      result.text += "\nFor images, add --report FILE.html or --images DIR\n";
    }
    if (!output.report.empty()) {
      result.page = clip ? format_inspection_page(model, *clip, {get_command_line()})
                         : format_model_page(model, {get_command_line()});
    }
    output.write_result(result);
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("Show what a model has learnt, and a clip at each of its stages");
    app.footer("Example:\n  spikemotion inspect actions.safetensors walk.mp4 --report walk.html");
    add_model_argument(app, model_path);
    add_path_option(app, "FILE", input_path,
                    "A video, an image, a directory of frames, a pose file or an event file");
    input.add_to(app);
    add_path_option(app, "--images", image_directory,
                    "Write each layer's filters, spike maps and spike raster as PNG files")
        ->type_name("DIR");
    output.add_to(app, /*with_csv=*/false);
  }
};

}  // namespace

CommandRunner define_inspect(CLI::App& app) { return define_command<InspectCommand>(app); }

}  // namespace spikemotion::cli

#include <malloc.h>

#include <csignal>
#include <print>
#include <sstream>

#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/text.h"
#include "spikemotion/snn/device.h"
#include "terminal.h"

namespace spikemotion::cli {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

int run_program(int argc, char** argv) {
  CLI::App app("Recognises actions in video, pose tracks and events with spiking neural networks.",
               "spikemotion");
  app.set_version_flag("--version", "spikemotion " SPIKEMOTION_VERSION);
  app.footer("Start with `spikemotion demo`. `spikemotion COMMAND --help` describes a command.");
  app.require_subcommand(0, 1);

  store_arguments({argv + 1, argv + argc});
  int threads = 0;
  std::string device = "cpu";
  bool quiet = false;
  std::vector<std::string> names;
  std::vector<CommandRunner> runners;
  for (const auto& [name, define] : {std::pair("demo", &define_demo),
                                     {"train", define_train},
                                     {"predict", define_predict},
                                     {"evaluate", define_evaluate},
                                     {"sweep", define_sweep},
                                     {"reproduce", define_reproduce},
                                     {"inspect", define_inspect},
                                     {"features", define_features},
                                     {"recipe", define_recipe}}) {
    CLI::App& command = *app.add_subcommand(names.emplace_back(name));
    runners.push_back(define(command));
    add_integer_option(command, "--threads", threads, "Threads to use; by default, all cores", 0);
    command.add_option("--device", device, "Where the spiking layers run")
        ->type_name("NAME")
        ->check(CLI::IsMember({"cpu", "cuda"}))
        ->capture_default_str();
    command.add_flag("-q,--quiet", quiet, "Show no progress");
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    std::ostringstream text;
    app.exit(help, text);
    print_result(text.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    if (argv[1][0] == '-' || !app.get_subcommands().empty()) throw UsageError{error.what()};
    throw UsageError(std::format("unknown command '{}'; the nearest is '{}'", argv[1],
                                 find_nearest_word(argv[1], names)));
  }
  for (const auto& [name, runner] : std::views::zip(names, runners)) {
    if (!app.got_subcommand(name)) continue;
    use_device(device);
    int status = 0;
    with_threads(threads, [&] { status = runner(make_terminal_monitor(quiet)); });
    return status;
  }
  std::print(stderr, "{}", app.help());
  return kBadUsage;
}

}  // namespace
}  // namespace spikemotion::cli

// NOLINTNEXTLINE(bugprone-exception-escape): format strings are checked at compile time.
int main(int argc, char** argv) {
  using namespace spikemotion::cli;
  // A write past the file size limit must fail like a full disk, so that it is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  // Each clip allocates arrays of megabytes. Reusing them is faster than faulting them in again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  try {
    return run_program(argc, argv);
  } catch (const UsageError& error) {
    print_message(std::format("{} (see --help)", error.what()));
    return kBadUsage;
  } catch (const std::bad_alloc&) {
    print_message("out of memory; lower --threads, or the recipe's video.size or filters");
  } catch (const std::exception& error) {
    print_message(error.what());
  }
  return kBadInput;
}

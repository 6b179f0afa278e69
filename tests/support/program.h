#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "spikemotion/video/writer.h"
#include "support/support.h"
#include "support/toy_recipe.h"

namespace spikemotion {

struct ProcessResult {
  int status = 0;
  std::string out;
  std::string err;
};

/// A directory with toy clips, their manifest.csv and toy.toml, in which to run the program.
class ProgramTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string manifest = "path,label,subject,split\n";
    for (const Sample& sample : make_toy_dataset().samples) {
      write_video(directory / sample.path, *sample.clip);
      manifest += sample.path.string() + "," + sample.label + "," + sample.subject +
                  (sample.subject == "3" ? ",test\n" : ",train\n");
    }
    directory.write("manifest.csv", manifest);
    directory.write("toy.toml", format_recipe(make_toy_recipe()));
  }

  /// `before` is shell text that precedes the program's name.
  ProcessResult run(const std::string& arguments, const std::string& before = "") const {
    const std::string command = "cd '" + directory.path().string() + "' && (" + before +
                                " '" SPIKEMOTION_PROGRAM "' " + arguments + ") >.out 2>.err";
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), read_output(".out"), read_output(".err")};
  }

  std::string read_output(const std::string& name) const {
    return read_file(directory / name, 1 << 28);
  }

  TemporaryDirectory directory;
};

}  // namespace spikemotion

#include <format>

#include <nlohmann/json.hpp>

#include "support/program.h"

namespace spikemotion {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

const std::vector<std::string> kSpecialNames = {"<script>", "=1+1", "vélo, rapide"};

// Opens each page in a frame, and leaves in its own text what the browser made of them.
constexpr std::string_view kProbe = R"(<!DOCTYPE html><meta charset="utf-8"><pre id="out"></pre>
<script>
onload = () => {
  const bytes = link => Uint8Array.from(atob(link.href.split(',')[1]), c => c.charCodeAt(0));
  const rendered = {};
  for (const frame of document.querySelectorAll('iframe')) {
    const page = frame.contentDocument;
    const all = selector => [...page.querySelectorAll(selector)];
    const saved = type => all(`a[download$=".${type}"]`).map(a => new TextDecoder().decode(bytes(a)));
    all('details').forEach(part => part.open = true);
    rendered[frame.name] = {
      text: page.body.innerText,
      command: all('pre')[0].textContent,
      foreign: all('script, link, [src]:not([src^="data:"]), [href]:not([href^="data:"])').length,
      images: all('img').length,
      broken: all('img').filter(image => !image.naturalWidth).length,
      plots: all('svg').length,
      good_svg: saved('svg').filter(svg => !new DOMParser().parseFromString(svg, 'image/svg+xml')
                                               .querySelector('parsererror')).length,
      tables: all('table').length,
      csv: saved('csv'),
      overflows: page.documentElement.scrollWidth > frame.clientWidth,
    };
  }
  out.textContent = 'BEGIN' + JSON.stringify(rendered).replace(/[<>&\u00a0]/g,
      c => '\\u' + c.charCodeAt(0).toString(16).padStart(4, '0')) + 'END';
};
</script>)";

class pages : public ProgramTest {
 protected:
  // The toy clips under names with special characters. One test clip has the wrong label, so that
  // it is shown.
  void write_special_manifest() const {
    std::string manifest = "path,label,subject,split\n";
    const std::vector<Sample> samples = make_toy_dataset().samples;
    for (size_t i = 0; i < samples.size(); ++i) {
      const std::string name = kSpecialNames[i % 3] + samples[i].subject + ".avi";
      std::filesystem::rename(directory / samples[i].path, directory / name);
      manifest += std::format("\"{}\",\"{}\",{},{}\n", name, kSpecialNames[i == 9 ? 1 : i % 3],
                              samples[i].subject, i < 9 ? "train" : "test");
    }
    directory.write("it's $here.csv", manifest);
  }

  json render_in_browser(const std::vector<std::string>& names) const {
    std::string probe(kProbe);
    for (const std::string& page : names) {
      probe += std::format(R"(<iframe name="{0}" src="{0}.html" width="900"></iframe>)", page);
    }
    directory.write("probe.html", probe);
    // The sandbox cannot start in most containers, and these pages are our own.
    const std::string command = std::format(
        "cd '{}' && timeout 120 chromium --headless --no-sandbox --disable-gpu "
        "--disable-background-networking --no-first-run --allow-file-access-from-files "
        "--user-data-dir=profile --dump-dom \"file://$PWD/probe.html\" >dom 2>browser.log",
        directory.path().string());
    EXPECT_EQ(std::system(command.c_str()), 0) << read_output("browser.log");
    const std::string dom = read_output("dom");
    const size_t begin = dom.find("BEGIN") + 5;
    return json::parse(dom.substr(begin, dom.find("END", begin) - begin));
  }
};

TEST_F(pages, browser_rendering) {
  if (std::system("command -v chromium >/dev/null") != 0)
    GTEST_SKIP() << "chromium is not installed";
  write_special_manifest();
  const std::string data = R"( 'it'\''s $here.csv' )";
  const std::string evaluate = "evaluate" + data + "--recipe toy.toml --report evaluation.html";
  for (const std::string& command :
       {evaluate, "train" + data + "--recipe toy.toml -o m",
        std::string("inspect m --report model.html"),
        std::string("inspect m '<script>3.avi' --report clip.html"),
        "sweep" + data + "--recipe toy.toml --vary c=1,10 --report sweep.html",
        "reproduce two-stream" + data +
            "--runs 1 --set scale=1 --set frames=2 --set filters=4 --set epochs=5 --report "
            "paper.html"}) {
    const ProcessResult result = run(command);
    ASSERT_EQ(result.status, 0) << command << '\n' << result.err;
  }
  const json rendered = render_in_browser({"evaluation", "model", "clip", "sweep", "paper"});
  ASSERT_EQ(rendered.size(), 5U);
  for (const auto& [name, page] : rendered.items()) {
    SCOPED_TRACE(name);
    EXPECT_EQ(page["foreign"], 0);
    EXPECT_EQ(page["broken"], 0);
    EXPECT_EQ(page["overflows"], false);
    EXPECT_GT(page["plots"], 0);
    EXPECT_EQ(page["good_svg"], page["plots"]);
    EXPECT_EQ(page["csv"].size(), page["tables"]);
  }
  for (const char* page : {"evaluation", "model", "clip"}) {
    for (const std::string& name : kSpecialNames) {
      EXPECT_THAT(rendered[page]["text"].get<std::string>(), HasSubstr(name)) << page;
    }
  }
  const json& evaluation = rendered["evaluation"];
  EXPECT_EQ(evaluation["command"], "spikemotion " + evaluate);
  EXPECT_THAT(evaluation["text"].get<std::string>(), HasSubstr("<script>3.avi"));
  EXPECT_THAT(evaluation["csv"].get<std::vector<std::string>>(),
              Contains(HasSubstr(",<script>,\"'=1+1\",\"vélo, rapide\"\n")));
  // The frames; and for each of two streams, six stages and the filters.
  EXPECT_EQ(rendered["clip"]["images"], 15);
}

TEST_F(pages, output_path_conflicts) {
  const std::string manifest = read_output("manifest.csv");
  const std::string sweep = "sweep . --recipe toy.toml --vary c=1 ";
  for (const std::string& command :
       {std::string("evaluate . --report right0.avi"), std::string("evaluate . --report no/r.html"),
        sweep + "--csv manifest.csv", sweep + "--results manifest.csv",
        sweep + "--csv ./spikemotion-sweep.csv", sweep + "--csv a --report a"}) {
    const ProcessResult result = run(command);
    EXPECT_EQ(result.status, 1) << command;
    EXPECT_EQ(result.out, "") << command;
  }
  EXPECT_EQ(read_output("manifest.csv"), manifest);
}

TEST_F(pages, sweep_detects_changed_file) {
  const std::string sweep = "sweep . --recipe toy.toml --vary c=1 --validation-folds 2 --json";
  const auto rows = [&] {
    return std::ranges::count(read_output("spikemotion-sweep.csv"), '\n') - 1;
  };
  const std::string first = run(sweep).out;
  EXPECT_EQ(json::parse(first)["chosen"]["c"], "1");
  EXPECT_EQ(run(sweep).out, first);
  EXPECT_EQ(rows(), 3);
  write_video(directory / "right3.avi", make_moving_square(2, 0, 99));
  run(sweep);
  EXPECT_EQ(rows(), 4) << "only the test job reads that clip";
}

TEST_F(pages, known_dataset_target_time) {
  for (const char* name : {"eli_run", "eli_side", "ido_run", "ido_side"}) {
    std::filesystem::create_directory(directory / "w");
    write_video(directory / "w" / (std::string(name) + ".avi"),
                make_moving_square(name[4] == 'r' ? 2 : 0, 1, name[0] + name[4]));
  }
  const std::string data = " w --dataset weizmann --recipe spatial --set filters=4 ";
  const ProcessResult evaluated = run("evaluate" + data);
  EXPECT_THAT(evaluated.out, AllOf(HasSubstr("holds 4 clips"), HasSubstr("leave-one-subject-out")));
  for (const auto& [change, expected] : {std::pair("", "0.75"), {"--set target_time=0.6", "0.6"}}) {
    ASSERT_EQ(run("train -o m" + data + change).status, 0);
    EXPECT_THAT(run("inspect m --json").out,
                HasSubstr(std::format("target_time = {}\\n", expected)));
  }
  EXPECT_EQ(run("features m w --dataset weizmann -o f.csv").status, 0);
}

}  // namespace
}  // namespace spikemotion

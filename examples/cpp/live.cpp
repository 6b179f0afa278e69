// Labels raw grey frames from standard input as they arrive, as a webcam loop would:
//
//   ffmpeg -i /dev/video0 -s 640x480 -r 30 -pix_fmt gray -f rawvideo - | live actions.safetensors
#include <spikemotion/core/error.h>
#include <spikemotion/model/timeline.h>

#include <cstdio>
#include <print>

namespace sm = spikemotion;

void print_steps(const std::vector<sm::Segment>& steps) {
  for (const sm::Segment& step : steps) std::println("{:.1f} s: {}", step.end, step.label);
  std::fflush(stdout);
}

// NOLINTNEXTLINE(bugprone-exception-escape): format strings are checked at compile time.
int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: live MODEL < FRAMES\n", stderr);
    return 2;
  }
  try {
    sm::LiveStream stream(sm::load_model(argv[1]), /*input_rate=*/30);
    sm::Volume<uint8_t> frame({.frames = 1, .height = 480, .width = 640, .channels = 1});
    while (std::fread(frame.values.data(), frame.values.size(), 1, stdin) == 1) {
      print_steps(stream.push(frame.values, frame.shape));
    }
    print_steps(stream.close());
  } catch (const sm::InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

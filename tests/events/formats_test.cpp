#include <flatbuffers/flatbuffers.h>
#include <lz4frame.h>
#include <zstd.h>

#include <array>

#include "pose/npy_encoder.h"
#include "spikemotion/events/reader.h"
#include "spikemotion/events/writer.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <class T>
std::string pack(std::initializer_list<T> words) {
  return {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(T)};
}

class event_formats : public ::testing::Test {
 protected:
  EventStream parse(const std::string& name, const std::string& bytes) {
    const Monitor monitor{.on_warning = [&](const std::string& text) { warnings.push_back(text); }};
    return EventReader(bytes, name, {}, monitor).read_all();
  }
  std::string get_error(const std::string& name, const std::string& bytes) {
    return capture_error_message([&] { parse(name, bytes); });
  }

  const std::string dat_header = "% Version 2\n% Width 20\n% Height 10\n" + pack<uint8_t>({12, 8});
  const std::vector<Event> table_events = {{250, 1, 2, 1}, {1'500'000, 3, 4, 0}};
  std::vector<std::string> warnings;
};

TEST_F(event_formats, dat_wrap_around) {
  const EventStream stream =
      parse("a.DAT", dat_header + pack<uint32_t>({0xFFFFFFF0, 1 << 28 | 2 << 14 | 3, 5, 19}));
  EXPECT_THAT(stream.events, ElementsAre(Event{0xFFFFFFF0, 3, 2, 1}, Event{0x100000005, 19, 0, 0}));
  EXPECT_EQ(std::pair(stream.width, stream.height), std::pair(20, 10));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(event_formats, damaged_dat) {
  const EventStream stream = parse(
      "a.dat", dat_header + pack<uint32_t>({900'000, 1, 899'999, 2, 900'001, 20, 0, 3, 7, 4, 8}));
  EXPECT_THAT(stream.events, ElementsAre(Event{900'000, 1}, Event{900'000, 2}, Event{900'001, 3},
                                         Event{900'008, 4}));
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("a.dat: truncated: expected 8 more bytes, got 4; read 5"),
                          HasSubstr("dropped 1 of 5 events"), HasSubstr("jump back 1 times")));
  EXPECT_THAT(get_error("a.dat", dat_header + "abc"), HasSubstr("read 0 events"));
}

TEST_F(event_formats, empty_recordings) {
  EXPECT_EQ(parse("a.dat", dat_header), (EventStream{.width = 20, .height = 10}));
  EXPECT_EQ(parse("a.csv", "t,x,y,p\n"), (EventStream{.has_stated_size = false}));
  EXPECT_EQ(parse("a.bin", ""), (EventStream{.has_stated_size = false}));
}

TEST_F(event_formats, evt2_wrap_around) {
  const EventStream stream =
      parse("a.raw", "% evt 2.0\n" + pack<uint32_t>({0x10000001, 0x8FFFFFFF, 0x10C00802, 0xA0000000,
                                                     0x80000001, 0x00401804}));
  constexpr int64_t kPeriod = int64_t{1} << 34;
  EXPECT_THAT(stream.events,
              ElementsAre(Event{kPeriod - 61, 1, 2, 1}, Event{kPeriod + 65, 3, 4, 0}));
  EXPECT_EQ(stream.origin, kPeriod - 61);
  EXPECT_EQ(std::tuple(stream.width, stream.height, stream.has_stated_size),
            std::tuple(4, 5, false));
}

TEST_F(event_formats, evt2_round_trip) {
  const EventStream stream{
      2048, 7, {{63, 2047, 6, 1}, {64, 0, 0, 0}, {9'000'000, 5, 5, 1}}, 10, 9'500'000};
  EXPECT_EQ(parse("a.raw", encode_evt2(stream)), stream);
  const EventStream empty{3, 3, {}, 0, 1000};
  EXPECT_EQ(parse("a.raw", encode_evt2(empty)), empty);
}

TEST_F(event_formats, evt3_vectors_and_wrap_around) {
  const EventStream stream =
      parse("a.raw", "% format EVT3;height=720;width=1280\n% end\n" +
                         pack<uint16_t>({0x2001, 0x8FFF, 0x6FFE, 0x0007, 0x8FFF, 0x2803, 0x8000,
                                         0x6002, 0x3010, 0x4801, 0x5F02}));
  constexpr int64_t kPeriod = 1 << 24;
  EXPECT_THAT(stream.events,
              ElementsAre(Event{kPeriod - 2, 3, 7, 1}, Event{kPeriod + 2, 16, 7, 0},
                          Event{kPeriod + 2, 27, 7, 0}, Event{kPeriod + 2, 29, 7, 0}));
  EXPECT_EQ(stream.width, 1280);
}

TEST_F(event_formats, nmnist_overflow_record) {
  EXPECT_THAT(
      parse("a.bin", pack<uint8_t>({1, 2, 0x81, 0, 3, 0, 240, 0, 0, 0, 4, 5, 1, 0, 0})).events,
      ElementsAre(Event{65539, 1, 2, 1}, Event{65536 + 8192, 4, 5, 0}));
}

TEST_F(event_formats, aedat2_skips_triggers) {
  EXPECT_THAT(
      parse("a.aedat", "#!AER-DAT2.0\r\n# note\r\n" +
                           pack<uint8_t>({0, 0, 5, 7, 0, 0, 1, 0, 0, 0, 0x80, 0, 0, 0, 2, 0}))
          .events,
      ElementsAre(Event{256, 3, 5, 1}));
}

TEST_F(event_formats, aedat3_packets) {
  const std::string header =
      "#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n";
  const std::string special = pack<uint32_t>({1 << 16, 8, 4, 0, 1, 1, 1, /**/ 1, 1});
  // A valid event, an invalid one and unused capacity.
  const std::string polarity = pack<uint32_t>(
      {1 << 16 | 1, 8, 4, 1, 3, 2, 1, /**/ 9 << 17 | 6 << 2 | 3, 50, /**/ 2, 60, /**/ 1, 70});
  const EventStream stream = parse("a.aedat", header + special + polarity + special);
  EXPECT_THAT(stream.events, ElementsAre(Event{(int64_t{1} << 31) + 50, 9, 6, 1}));
  EXPECT_EQ(stream.width, 128);
  EXPECT_THAT(warnings, IsEmpty());
}

std::string finish_flatbuffer(flatbuffers::FlatBufferBuilder& builder, flatbuffers::uoffset_t table,
                              const char* identifier) {
  builder.FinishSizePrefixed(flatbuffers::Offset<void>(builder.EndTable(table)), identifier);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

// Two packets of the event {7, 3, 2, 1}, with a packet of another stream between them.
std::string encode_aedat4(int compression) {
  flatbuffers::FlatBufferBuilder builder;
  const auto xml = builder.CreateString(
      R"(<node name="0"><attr>IMUS</attr></node><node name="1"><attr>EVTS</attr><node name="info">)"
      R"(<attr key="sizeX" type="int">8</attr><attr key="sizeY" type="int">4</attr></node></node>)");
  auto table = builder.StartTable();
  builder.AddElement<int32_t>(4, compression, 0);
  builder.AddOffset(8, xml);
  const std::string header = finish_flatbuffer(builder, table, "IOHE");

  builder.Clear();
  const std::array<int64_t, 2> event = {7, int64_t{1} << 32 | 2 << 16 | 3};
  const auto events = builder.CreateVectorOfStructs(&event, 1);
  table = builder.StartTable();
  builder.AddOffset(4, events);
  const std::string raw = finish_flatbuffer(builder, table, "EVTS");
  std::string data(1024, '\0');
  if (compression == 1)
    data.resize(LZ4F_compressFrame(data.data(), data.size(), raw.data(), raw.size(), nullptr));
  if (compression == 3)
    data.resize(ZSTD_compress(data.data(), data.size(), raw.data(), raw.size(), 1));
  if (compression == 0) data = raw;
  const std::string packet = pack<uint32_t>({1, static_cast<uint32_t>(data.size())}) + data;
  return "#!AER-DAT4.0\r\n" + header + packet + pack<uint32_t>({0, 4, 99}) + packet;
}

TEST_F(event_formats, aedat4_compressions) {
  for (const int compression : {0, 1, 3}) {
    warnings.clear();
    const std::string bytes = encode_aedat4(compression);
    EXPECT_EQ(parse("a.aedat4", bytes), (EventStream{8, 4, {{7, 3, 2, 1}, {7, 3, 2, 1}}, 7, 8, 7}));
    EXPECT_EQ(parse("a.aedat4", bytes.substr(0, bytes.size() - 1)).events.size(), 1);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("read 1 events")));
  }
}

TEST_F(event_formats, csv_dialects) {
  for (const char* text :
       {"250,1,2,1\n1500000,3,4,0", "# events\n240 180\n0.00025  1 2 1\n1.5 3 4 -1\n",
        "\xEF\xBB\xBFTitle;\r\nX;Y;Pol;t (ms)\r\n1;2;TRUE;0,25\r\n;;;\r\n3;4;FALSE;1500\r\n",
        "# t,x,y,p\n2.5e+02,1.0,2.0,1.0\n1.5e+06,3.0,4.0,0.0\n",
        "\"id\"\t\"t\"\t\"x\"\t\"y\"\t\"p\"\r1\t250\t1\t2\t1\r2\t1500000\t3\t4\t0\r"}) {
    EXPECT_EQ(parse("a.csv", text).events, table_events) << text;
    EXPECT_TRUE(is_event_table(text)) << text;
  }
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_FALSE(is_event_table("time,a_x,a_y,a_z,b_x,b_y,b_z\n0,1,2,1,,,\n"));
  EXPECT_FALSE(is_event_table("a_x,a_y,b_x,b_y\n1,2,3,1\n"));
  EXPECT_EQ(parse("a.csv", "t,x,y,p\n250,1,2,1\n15000").events.size(), 1);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("a.csv: truncated: line 3")));
}

TEST_F(event_formats, invalid_files) {
  EXPECT_THAT(get_error("a.csv", "1,2,0,5000\n"), HasSubstr("got t=1, x=2, y=0, p=5000"));
  EXPECT_THAT(get_error("a.csv", "1,4096,0,0\n"), HasSubstr("from 0 to 4095"));
  EXPECT_THAT(get_error("a.csv", "9000,1,1,0\n5,1,1,0\n"), HasSubstr("in order of time"));
  EXPECT_THAT(get_error("a.csv", "t,x,y,p\n#N/A,1,1,0\n"), HasSubstr("a.csv: line 2"));
  std::string milliseconds;
  for (int t = 0; t < 200; ++t) milliseconds += std::format("{}.5,1,1,1\n", t);
  EXPECT_THAT(get_error("a.csv", milliseconds), HasSubstr("unit of t is ambiguous"));
  EXPECT_THAT(get_error("a.raw", "% format EVT21;\n"), HasSubstr("EVT 2.0 or EVT 3.0"));
  EXPECT_THAT(get_error("a.raw", "% evt 3.0\n% geometry 5000x9\n"), HasSubstr("got 5000x9"));
  EXPECT_THAT(get_error("a.aedat", "#!AER-DAT2.0\n# AEChip: Davis346\n"), HasSubstr("davis346"));
  EXPECT_THAT(get_error("a.npz", "PK\3\4"), HasSubstr("a.npz: truncated"));
  EXPECT_THAT(capture_error_message([] { read_events("absent.raw"); }),
              HasSubstr("absent.raw: cannot read"));
}

TEST_F(event_formats, npy_layouts) {
  const std::string structured = encode_npy(
      "[('x', '<i2'), ('y', '<u2'), (('p', 'on'), '|b1'), ('', '|V3'), ('t', '<i8')]", "(2,)",
      std::vector<int64_t>{int64_t{1} << 32 | 2 << 16 | 1, 250, 4 << 16 | 3, 1'500'000});
  EXPECT_EQ(parse("a.npy", structured).events, table_events);
  const std::vector<int> rows = {250, 1, 2, 1, 1'500'000, 3, 4, 0};
  EXPECT_EQ(parse("a.npy", encode_npy("'<i4'", "(2, 4)", rows)).events, table_events);
  const std::vector<double> columns = {0.00025, 1.5, 1, 3, 2, 4, 1, -1};
  EXPECT_EQ(parse("a.npy", encode_npy("'<f8'", "(2, 4)", columns, true)).events, table_events);
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_EQ(parse("a.npy", structured.substr(0, structured.size() - 1)).events.size(), 1);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("a.npy: truncated")));
}

TEST_F(event_formats, npz_from_numpy) {
  const std::filesystem::path seeds = SPIKEMOTION_SOURCE_DIR "/fuzz/seeds/events_npz";
  EXPECT_EQ(read_events(seeds / "deflated.npz").events, table_events);
  std::string stored = read_file(seeds / "stored.npz", 1 << 20);
  EXPECT_EQ(parse("a.npz", stored).events, table_events);
  ++stored[stored.find(pack<int64_t>({250}))];
  EXPECT_THAT(get_error("a.npz", stored), HasSubstr("expected CRC"));
}

TEST_F(event_formats, real_files) {
  SKIP_WITHOUT_REAL_DATA("event-formats");
  // The count, the first and last t, and the sums of x, y and p, from other decoders.
  using Summary = std::array<int64_t, 6>;
  for (const auto& [name, expected] : std::initializer_list<std::pair<std::string, Summary>>{
           {"lz4.aedat4", {111954, 1605537493718345, 1605537494308262, 18342405, 15105898, 55023}},
           {"evt2.raw", {521252, 913716224, 913812095, 128979953, 216346680, 185861}},
           {"evt3.raw", {219596, 11718656, 11727457, 159113225, 85638051, 115532}},
           {"ncars.dat", {2009, 0, 99952, 93457, 40463, 1350}},
           {"nmnist.bin", {4325, 654, 311175, 74457, 71931, 2145}},
           {"dvs128.aedat", {19182, 41306606, 48193156, 1376517, 1401599, 12080}}}) {
    const EventStream stream =
        parse(name, read_file(get_real_data_path("event-formats") / name, 1 << 24));
    Summary actual = {std::ssize(stream.events), stream.start, stream.end - 1};
    for (const Event& event : stream.events) {
      actual[3] += event.x;
      actual[4] += event.y;
      actual[5] += event.p;
    }
    EXPECT_EQ(actual, expected) << name;
  }
  EXPECT_THAT(warnings, IsEmpty());
}

}  // namespace
}  // namespace spikemotion

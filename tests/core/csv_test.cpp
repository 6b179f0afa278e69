#include "spikemotion/core/csv.h"

#include "spikemotion/core/random.h"
#include "spikemotion/core/text.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_literals;

CsvTable parse_table(std::string_view text) {
  const auto is_header = [](const auto& names) { return names.size() > 1 && names[0] == "a"; };
  return {text, "t.csv", is_header, "a column a"};
}

std::string capture_parse_error(std::string_view text) {
  return capture_error_message([&] { parse_table(text); });
}

std::optional<double> parse_first_number(std::string_view text) {
  const CsvTable table = parse_table(text);
  return table.number(table.rows().front().cell(0));
}

TEST(text, nearest_word) {
  const std::vector<std::string> words = {"filters", "frames", "rate", "rat"};
  EXPECT_EQ(find_nearest_word("FILTRES", words), "filters");
  EXPECT_EQ(find_nearest_word("frame", words), "frames");
  EXPECT_EQ(find_nearest_word("raet", words), "rate");
  EXPECT_EQ(find_nearest_word("x", {}), "");
}

TEST(text, multibyte_characters) {
  EXPECT_EQ(to_lowercase("ÉtÉ AZ"), "ÉtÉ az");
  EXPECT_EQ(trim("\u00a0 \tvoilà\r\n\u00a0"), "voilà");
  EXPECT_EQ(escape_unprintable("é\n\xe9\x1b"), "é\\x0a\\xe9\\x1b");
  EXPECT_EQ(join({"", "a", "b"}, ", "), ", a, b");
}

TEST(text, summarize_errors) {
  std::vector<std::string> messages;
  for (const char* name : {"a b", "c", "d", "e f", "g"}) {
    messages.push_back(
        std::format("t.csv:{}: {}.avi: cannot read: No such file", messages.size(), name));
    messages.push_back(std::format("{0}: unknown label \"{0}\" at {1} s", name, messages.size()));
  }
  messages.emplace_back("h.avi: cannot read: Permission denied");
  EXPECT_EQ(
      summarize_errors(messages),
      join({messages[0], messages[2], messages[4], "and 2 more errors of this kind", messages[1],
            messages[3], messages[5], "and 2 more errors of this kind", messages[10]},
           "\n"));
  messages.clear();
  for (size_t i = 1; i <= 12; ++i) messages.emplace_back(i, 'x');
  EXPECT_THAT(summarize_errors(messages),
              ::testing::EndsWith("\nxxxxxxxxxx\nand 2 more of other kinds"));
}

TEST(text, utf8_validation) {
  EXPECT_TRUE(is_utf8("aé歩🏃"));
  for (const char* bytes : {"\xe9t", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe6\xad"}) {
    EXPECT_FALSE(is_utf8(bytes)) << escape_unprintable(bytes);
  }
}

TEST(csv, line_numbers) {
  const CsvTable table = parse_table(
      "\xef\xbb\xbfMy title, v2\r\n\r\n A ;B\r\n\"x\r\ny\";\"p;\"\"q\"\r\n;\r5\" tall;\n;z");
  EXPECT_THAT(table.titles().at(0).cells, ElementsAre("My title, v2"));
  EXPECT_THAT(table.header().cells, ElementsAre("a", "b"));
  ASSERT_EQ(table.rows().size(), 3);
  EXPECT_THAT(table.rows()[0].cells, ElementsAre("x\ny", "p;\"q"));
  EXPECT_THAT(table.rows()[1].cells, ElementsAre("5\" tall"));
  EXPECT_THAT(table.rows()[2].cells, ElementsAre("", "z"));
  EXPECT_EQ(table.rows()[0].line, 4);
  EXPECT_EQ(table.rows()[1].line, 7);
  EXPECT_EQ(table.rows()[2].line, 8);
}

TEST(csv, empty_cells) {
  EXPECT_THAT(parse_table("a\tb\tc\n\t\t3\n").rows().at(0).cells, ElementsAre("", "", "3"));
}

TEST(csv, unclosed_quote) {
  EXPECT_EQ(capture_parse_error("a,b\n1,\"x\n2,y\n"), "t.csv:2: a quote is opened and not closed");
  EXPECT_EQ(capture_parse_error("a,b\n1,\"x\n2,y\n3,\"z\"\n"), "t.csv:2: a quote is misplaced");
}

TEST(csv, error_messages) {
  EXPECT_THAT(capture_parse_error("a,b\ncaf\xe9,1\n"), HasSubstr("t.csv:2: not UTF-8"));
  EXPECT_THAT(capture_parse_error("a\0,\0b\0"s), HasSubstr("save it as UTF-8"));
  EXPECT_EQ(capture_parse_error("\xef\xbb\xbf\n"), "t.csv: the file is empty");
  EXPECT_THAT(capture_parse_error("x,y\n"), HasSubstr("no header row with a column a"));
  EXPECT_THAT(capture_parse_error("a" + std::string(20000, ',')),
              HasSubstr("100 rows and 16384 columns"));
  EXPECT_THAT(capture_parse_error("a,b\n" + std::string(20000, ',')),
              HasSubstr("limit of 16384 columns"));
  EXPECT_THAT(capture_error_message([] { parse_table("a,b,B\n").column("b"); }),
              HasSubstr("two columns"));
}

TEST(csv, decimal_commas) {
  EXPECT_EQ(parse_first_number("a,b\n-1.234,0"), -1.234);
  EXPECT_EQ(parse_first_number("a;b\n-1,234;0"), -1.234);
  EXPECT_EQ(parse_first_number("a;b\n1.234;0"), 1.234);
  EXPECT_EQ(parse_first_number("a,b\n\"+1,5E2\",0"), 150);
  EXPECT_EQ(parse_first_number("a,b\n\"1,234\",\"0,5\""), 1.234);
  EXPECT_EQ(parse_first_number("a,b\n\u22122,0"), -2);
  for (const char* text : {"a,b\n\"1,234\",0", "a;b\n1,234;0.5", "a;b\n1.234;0,5", "a;b\n1.234,5;0",
                           "a,b\nnan,0", "a,b\n1e999,0", "a,b\n--1,0", "a,b\n2 m,0", "a,b\n,0"}) {
    EXPECT_EQ(parse_first_number(text), std::nullopt) << text;
  }
}

TEST(csv, formula_escaping) {
  EXPECT_EQ(quote_csv_field("walk"), "walk");
  EXPECT_EQ(quote_csv_field(""), "");
  EXPECT_EQ(quote_csv_field("say \"hi\", go"), "\"say \"\"hi\"\", go\"");
  for (const std::string formula : {"=1+1", "+x", "-x", "@x", "\t=1"}) {
    EXPECT_EQ(quote_csv_field(formula), "\"'" + formula + '"');
  }
}

TEST(csv, round_trip) {
  Random random(1);
  for (int i = 0; i < 300; ++i) {
    std::string text;
    for (size_t n = random.uniform_index(8); n > 0; --n)
      text += "x,;\t\"\n '"[random.uniform_index(8)];
    EXPECT_THAT(parse_table("a,b\n" + quote_csv_field(text) + ",end\n").rows().at(0).cells,
                ElementsAre(trim(text), "end"));
  }
}

}  // namespace
}  // namespace spikemotion

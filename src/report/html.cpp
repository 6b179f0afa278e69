#include "html.h"

#include <format>

#include "spikemotion/core/text.h"

extern "C" {
#include <libavutil/base64.h>
}

namespace spikemotion::html {
namespace {

constexpr std::string_view kStyle = R"css(
*{box-sizing:border-box}
body{margin:0;background:#f4f5f7;color:#1c2430;overflow-wrap:anywhere;
 font:15px/1.5 system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif}
header{background:#16233a;color:#fff}
header div,main{max-width:1180px;margin:auto;padding:22px 24px}
header small{color:#8fb8ec;font-weight:600;letter-spacing:.06em}
header p{color:#c9d4e5;margin:0;max-width:none}
h1{font-size:28px;line-height:1.25;margin:2px 0 4px}
h2{font-size:20px;margin:26px 0 10px}
p{max-width:52em;margin:8px 0 14px}
.facts{display:flex;flex-wrap:wrap;gap:0 14px}
.facts div,figure,pre{background:#fff;border:1px solid #dfe3e9;border-radius:8px;
 padding:14px 18px;margin:0 0 14px;min-width:0}
.facts div{flex:1 1 150px;color:#5a6575}
.facts b{display:block;font-size:26px;color:#1c2430}
.columns{display:grid;gap:0 14px;grid-template-columns:repeat(auto-fit,minmax(min(340px,100%),1fr))}
.thumbnails{display:grid;gap:0 10px;grid-template-columns:repeat(auto-fill,130px)}
.thumbnails figure{padding:8px}
.stack{display:grid;min-width:0}
figure{overflow-x:auto;break-inside:avoid}
figcaption{display:flex;gap:12px;justify-content:space-between;align-items:start;font-weight:600;
 margin-bottom:8px}
figcaption a{font-size:12px;color:#2563b0;border:1px solid #c5d5ea;border-radius:5px;padding:1px 8px;
 text-decoration:none;white-space:nowrap}
figure p{font-size:13px;color:#5a6575;margin:8px 0 0;max-width:none}
svg,img{display:block;max-width:100%;height:auto}
svg{margin:auto}
img{image-rendering:pixelated}
table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums;overflow-wrap:normal}
td,th{padding:5px 10px;text-align:right;border-top:1px solid #e9ecf0}
th{border:0;color:#5a6575;font-size:13px;vertical-align:bottom}
td:first-child,th:first-child{text-align:left;padding-left:0}
td+td{white-space:nowrap}
pre{white-space:pre-wrap;font:13px/1.5 ui-monospace,Menlo,Consolas,monospace}
summary{cursor:pointer;font-weight:600;margin-bottom:10px}
@media print{body{background:#fff}figcaption a{display:none}}
)css";

std::string make_file_stem(std::string_view title) {
  std::string stem;
  for (const char character : to_lowercase(title.substr(0, 80))) {
    if ((character >= 'a' && character <= 'z') || (character >= '0' && character <= '9')) {
      stem += character;
    } else if (!stem.empty() && stem.back() != '-') {
      stem += '-';
    }
  }
  if (stem.ends_with('-')) stem.pop_back();
  return stem.empty() ? "figure" : stem;
}

std::string render_download_link(std::string_view title, std::string_view format,
                                 std::string_view media_type, std::string_view bytes) {
  return std::format(R"(<a download="{}.{}" href="{}">Save {}</a>)", make_file_stem(title),
                     to_lowercase(format), make_data_uri(media_type, bytes), format);
}

std::string render_framed(std::string_view title, std::string_view link, std::string_view markup) {
  return std::format("<figure><figcaption><span>{}</span>{}</figcaption>{}</figure>\n",
                     escape(title), link, markup);
}

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char character : escape_unprintable(text)) {
    if (std::string_view("&<>\"'").find(character) == std::string_view::npos) {
      escaped += character;
    } else {
      escaped += std::format("&#{};", static_cast<int>(character));
    }
  }
  return escaped;
}

std::string make_data_uri(std::string_view media_type, std::string_view bytes) {
  std::string digits(AV_BASE64_SIZE(bytes.size()), '\0');
  av_base64_encode(digits.data(), static_cast<int>(digits.size()),
                   reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
  digits.pop_back();
  return std::format("data:{};base64,{}", media_type, digits);
}

std::string paragraph(std::string_view text) {
  return text.empty() ? "" : "<p>" + escape(text) + "</p>\n";
}

std::string code(std::string_view text) {
  std::string lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    lines += escape(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return "<pre>" + lines + escape(text) + "</pre>\n";
}

std::string details(std::string_view summary, std::string_view markup, bool open) {
  return std::format("<details{}><summary>{}</summary>{}</details>\n", open ? " open" : "",
                     escape(summary), markup);
}

std::string columns(std::string_view markup) {
  return std::format(R"(<div class="columns">{}</div>)", markup);
}

std::string thumbnails(std::string_view markup) {
  return std::format(R"(<div class="thumbnails">{}</div>)", markup);
}

std::string stack(std::string_view markup) {
  return std::format(R"(<div class="stack">{}</div>)", markup);
}

std::string facts(const std::vector<Fact>& list) {
  std::string markup = R"(<div class="facts">)";
  for (const Fact& fact : list) {
    markup += std::format("<div><b>{}</b>{}</div>", escape(fact.value), escape(fact.label));
  }
  return markup + "</div>\n";
}

std::string figure(std::string_view title, std::string_view markup, std::string_view caption) {
  return render_framed(
      title,
      markup.starts_with("<svg") ? render_download_link(title, "SVG", "image/svg+xml", markup) : "",
      std::string(markup) + paragraph(caption));
}

std::string table(std::string_view title, const TextRows& rows, std::string_view csv) {
  std::string markup = "<table>";
  for (const auto& row : rows) {
    markup += "<tr>";
    for (const std::string& cell : row) {
      markup += std::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escape(cell));
    }
    markup += "</tr>\n";
  }
  const std::string file = csv.empty() ? format_csv_table(rows) : std::string(csv);
  return render_framed(title, render_download_link(title, "CSV", "text/csv;charset=utf-8", file),
                       markup + "</table>");
}

std::string section(std::string_view title, std::string_view markup) {
  return std::format("<section><h2>{}</h2>\n{}</section>\n", escape(title), markup);
}

std::string page(std::string_view title, std::string_view subtitle, std::string_view markup) {
  return std::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width,initial-scale=1">
<title>{0}</title><style>{1}</style></head>
<body><header><div><small>spikemotion</small><h1>{0}</h1>{2}</div></header>
<main>{3}</main></body></html>
)",
                     escape(title), kStyle, paragraph(subtitle), markup);
}

}  // namespace spikemotion::html

#include "storage/safetensors.h"

#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "spikemotion/core/error.h"

namespace spikemotion {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");
constexpr size_t kMaxHeaderBytes = 1 << 22;

std::string_view get_tensor_bytes(const Matrix& tensor) {
  return {reinterpret_cast<const char*>(tensor.values.data()),
          tensor.values.size() * sizeof(float)};
}

std::string compute_checksum(const Archive& archive) {
  uLong crc = 0;
  const auto add = [&](std::string_view bytes) {
    if (!bytes.empty())
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  for (const auto& entry : archive.metadata) {
    add(entry.first);
    add(entry.second);
  }
  for (const auto& entry : archive.tensors) {
    add(entry.first);
    add(get_tensor_bytes(entry.second));
  }
  return std::format("{:08x}", crc);
}

Json parse_json(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 4) fail("its header is nested too deeply");
    return true;
  });
}

std::array<size_t, 2> read_pair(const Json& pair, const std::string& name) {
  if (!pair.is_array() || pair.size() != 2 || !pair[0].is_number_unsigned() ||
      !pair[1].is_number_unsigned()) {
    fail("tensor '{}': expected a shape and offsets of 2 unsigned integers each", name);
  }
  return pair;
}

// `unclaimed` keeps overlapping tensors from taking more memory than the file has.
Matrix read_tensor(const std::string& name, const Json& entry, std::string_view data,
                   size_t& unclaimed) {
  const auto [rows, columns] = read_pair(entry.at("shape"), name);
  const auto [begin, end] = read_pair(entry.at("data_offsets"), name);
  if (end > data.size()) fail("it is cut off in tensor {}", name);
  if (entry.at("dtype") != "F32" || begin > end || end - begin > unclaimed || rows >= 1U << 30 ||
      columns >= 1U << 30 || rows * columns * sizeof(float) != end - begin) {
    fail("tensor '{}': expected F32 values of shape ({}, {}), got bytes {} to {}", name, rows,
         columns, begin, end);
  }
  unclaimed -= end - begin;
  Matrix tensor(rows, columns);
  data.copy(reinterpret_cast<char*>(tensor.values.data()), end - begin, begin);
  return tensor;
}

}  // namespace

std::string serialize_archive(const Archive& archive) {
  Json header = {{"__metadata__", archive.metadata}};
  header["__metadata__"]["crc32"] = compute_checksum(archive);
  size_t offset = 0;
  for (const auto& [name, tensor] : archive.tensors) {
    const size_t end = offset + get_tensor_bytes(tensor).size();
    header[name] = {{"dtype", "F32"},
                    {"shape", {tensor.rows, tensor.columns}},
                    {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, 8>>(static_cast<uint64_t>(text.size()));
  std::string bytes(length.begin(), length.end());
  bytes.reserve(length.size() + text.size() + offset);
  bytes += text;
  for (const auto& entry : archive.tensors) bytes += get_tensor_bytes(entry.second);
  return bytes;
}

bool is_archive_start(std::string_view bytes) {
  return bytes.size() >= kArchiveStartBytes && bytes[kArchiveStartBytes - 1] == '{';
}

Archive parse_archive(std::string_view bytes) {
  uint64_t length = 0;
  if (bytes.empty()) fail("it is empty");
  if (!is_archive_start(bytes)) fail("it is not safetensors");
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  if (length > kMaxHeaderBytes || length > bytes.size()) fail("it is cut off in its header");
  Archive archive;
  const std::string_view data = bytes.substr(length);
  size_t unclaimed = data.size();
  try {
    const Json header = parse_json(bytes.substr(0, length));
    for (const auto& entry : header.items()) {
      if (entry.key() == "__metadata__") {
        entry.value().get_to(archive.metadata);
      } else {
        archive.tensors[entry.key()] = read_tensor(entry.key(), entry.value(), data, unclaimed);
      }
    }
  } catch (const Json::exception&) {
    fail("its header is malformed");
  }
  const auto stated = archive.metadata.extract("crc32");
  if (stated && stated.mapped() != compute_checksum(archive)) fail("its checksum does not match");
  return archive;
}

std::string encode_texts(const std::vector<std::string>& texts) {
  return Json(texts).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<std::string> decode_texts(std::string_view json) {
  try {
    return parse_json(json).get<std::vector<std::string>>();
  } catch (const Json::exception&) {
    fail("a list in its metadata is malformed");
  }
}

}  // namespace spikemotion

#include <flatbuffers/flatbuffers.h>
#include <lz4frame.h>
#include <zstd.h>

#include <memory>

#include "decoder.h"

namespace spikemotion::events {
namespace {

constexpr size_t kMaxPacketBytes = size_t{256} << 20;
constexpr size_t kVersionLineBytes = 14;

// A verified view of the root table of a size-prefixed FlatBuffer.
class FlatTable {
 public:
  FlatTable(const std::string& buffer, std::string_view identifier)
      : bytes_(reinterpret_cast<const uint8_t*>(buffer.data())), verifier_(bytes_, buffer.size()) {
    require(buffer.size() >= 12 && buffer.substr(8, 4) == identifier &&
            verifier_.VerifyOffset(4) != 0);
    table_ = flatbuffers::GetSizePrefixedRoot<flatbuffers::Table>(bytes_);
    require(table_->VerifyTableStart(verifier_));
  }

  template <class T>
  T get_scalar(int field, T default_value) const {
    require(table_->VerifyField<T>(verifier_, flatbuffers::FieldIndexToOffset(field), 1));
    const uint8_t* address = table_->GetAddressOf(flatbuffers::FieldIndexToOffset(field));
    return address ? load<T>(address) : default_value;
  }

  // The bytes of a vector or a string.
  std::string_view get_vector(int field, size_t element_size) const {
    require(table_->VerifyOffset(verifier_, flatbuffers::FieldIndexToOffset(field)));
    const auto* vector = table_->GetPointer<const uint8_t*>(flatbuffers::FieldIndexToOffset(field));
    if (!vector) return {};
    require(verifier_.VerifyVectorOrString(vector, element_size));
    return {reinterpret_cast<const char*>(vector) + 4, load<uint32_t>(vector) * element_size};
  }

 private:
  static void require(bool is_valid) {
    if (!is_valid) throw CorruptDataError("corrupt AEDAT 4 FlatBuffer");
  }

  const uint8_t* bytes_;
  flatbuffers::Verifier verifier_;
  const flatbuffers::Table* table_ = nullptr;
};

class Decompressor {
 public:
  // `method` is 0 for none, 1 or 2 for LZ4, and 3 or 4 for Zstandard.
  explicit Decompressor(uint32_t method) {
    if (method > 4) fail("expected AEDAT 4 compression 0 to 4, got {}", method);
    if (method >= 3) {
      zstd_.reset(ZSTD_createDCtx());
    } else if (method >= 1) {
      LZ4F_dctx* context = nullptr;
      LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
      lz4_.reset(context);
    }
  }

  void decompress(std::string_view input, std::string& output) {
    if (!lz4_ && !zstd_) {
      output = input;
      return;
    }
    size_t size = 0;
    for (size_t pending = 1; pending != 0;) {
      if (size == output.size()) output.resize(2 * size + 65536);
      ZSTD_inBuffer source{input.data(), input.size(), 0};
      ZSTD_outBuffer target{&output[size], output.size() - size, 0};
      if (zstd_) {
        pending = ZSTD_decompressStream(zstd_.get(), &target, &source);
      } else {
        source.pos = source.size;
        target.pos = target.size;
        pending =
            LZ4F_decompress(lz4_.get(), target.dst, &target.pos, source.src, &source.pos, nullptr);
      }
      if ((zstd_ ? ZSTD_isError(pending) : LZ4F_isError(pending)) || source.pos + target.pos == 0) {
        throw CorruptDataError("corrupt compressed AEDAT 4 packet");
      }
      input.remove_prefix(source.pos);
      size += target.pos;
      if (size > kMaxPacketBytes) fail("a packet exceeds the limit of {} bytes", kMaxPacketBytes);
    }
    output.resize(size);
  }

 private:
  std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> lz4_{
      nullptr, LZ4F_freeDecompressionContext};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{nullptr, ZSTD_freeDCtx};
};

size_t read_packet_size(const char* bytes) {
  const auto size = load<uint32_t>(bytes);
  if (size <= kMaxPacketBytes) return size;
  throw CorruptDataError(
      std::format("expected a packet of at most {} bytes, got {}", kMaxPacketBytes, size));
}

// Packets lie from `position` to `index_position`, which is -1 if the recorder wrote no index.
EventChunks decode_aedat4(ByteReader input, Decompressor decompressor, int64_t stream_id,
                          int64_t position, int64_t index_position) {
  constexpr size_t kEventSize = 16;
  std::string packet;
  std::vector<Event> chunk;
  while (index_position < 0 ? !input.peek(1).empty() : position < index_position) {
    const std::string_view header = input.read(8);
    const size_t size = read_packet_size(&header[4]);
    position += static_cast<int64_t>(8 + size);
    if (load<int32_t>(header.data()) != stream_id) {
      input.skip(size);
      continue;
    }
    decompressor.decompress(input.read(size), packet);
    chunk.clear();
    for (std::string_view bytes = FlatTable(packet, "EVTS").get_vector(0, kEventSize);
         !bytes.empty(); bytes.remove_prefix(kEventSize)) {
      chunk.push_back({load<int64_t>(bytes.data()), load<uint16_t>(&bytes[8]),
                       load<uint16_t>(&bytes[10]), bytes[12] != 0});
      if (chunk.back().t < 0 || chunk.back().t > kMaxTimestamp) {
        throw CorruptDataError(std::format("corrupt timestamp {}", chunk.back().t));
      }
    }
    co_yield chunk;
  }
}

}  // namespace

Decoder open_aedat4(ByteReader input) {
  std::string buffer(input.read(4));
  buffer += input.read(read_packet_size(buffer.data()));
  const FlatTable header(buffer, "IOHE");

  // The XML has a <node name="ID"> for each stream: its type, then a child with the sensor's size.
  const std::string_view xml = header.get_vector(2, 1);
  constexpr std::string_view kNodeStart = "<node name=\"";
  const size_t type_position = xml.find(">EVTS<");
  const size_t node_position = xml.rfind(kNodeStart, type_position);
  const std::string_view node = xml.substr(std::min(node_position, xml.size()));
  const std::optional<int64_t> stream_id = find_integer(node, kNodeStart);
  if (type_position == std::string_view::npos || !stream_id) {
    fail("the AEDAT 4 header lists no event stream");
  }
  Decoder decoder{decode_aedat4(std::move(input), Decompressor(header.get_scalar<uint32_t>(0, 0)),
                                *stream_id, static_cast<int64_t>(kVersionLineBytes + buffer.size()),
                                header.get_scalar<int64_t>(1, -1))};
  set_sensor_size(decoder, find_integer(node, R"("sizeX" type="int">)"),
                  find_integer(node, R"("sizeY" type="int">)"));
  return decoder;
}

}  // namespace spikemotion::events

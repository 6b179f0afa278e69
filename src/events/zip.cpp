#include "zip.h"

#include <zlib.h>

#include <memory>
#include <new>

namespace spikemotion::events {
namespace {

class Inflater {
 public:
  explicit Inflater(ByteReader input) : input_(std::move(input)) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  size_t read(std::span<char> buffer) {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = buffer.size();
    for (int status = Z_OK; status != Z_STREAM_END && stream_.avail_out > 0;) {
      const std::string_view bytes = input_.peek(4096);
      stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
      stream_.avail_in = bytes.size();
      status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END)
        throw CorruptDataError("corrupt deflate stream");
      input_.consume(bytes.size() - stream_.avail_in);
    }
    return buffer.size() - stream_.avail_out;
  }

 private:
  ByteReader input_;
  z_stream stream_{};
};

struct ZipEntry {
  uint16_t method;
  uint32_t crc;
  uint32_t size;
  uint32_t offset;
};

ByteReader open_zip_entry(const ByteSource& source, ZipEntry entry) {
  ByteReader header_reader(source.open(entry.offset));
  const std::string_view header = header_reader.read(30);
  ReadFunction read = source.open(uint64_t{entry.offset} + header.size() +
                                  load<uint16_t>(&header[26]) + load<uint16_t>(&header[28]));
  if (entry.method == Z_DEFLATED) {
    read = std::bind_front(&Inflater::read, std::make_shared<Inflater>(ByteReader(read)));
  }
  return ByteReader([read, entry, crc = uLong{0}](std::span<char> buffer) mutable {
    const size_t count = read(buffer.first(std::min<size_t>(buffer.size(), entry.size)));
    crc = crc32(crc, reinterpret_cast<const Bytef*>(buffer.data()), count);
    entry.size -= count;
    // The damage can be anywhere, so no event is known to be valid.
    if (entry.size == 0 && crc != entry.crc)
      fail("corrupt: expected CRC {:x}, got {:x}", entry.crc, crc);
    return count;
  });
}

}  // namespace

std::vector<ZipMember> list_zip_members(const ByteSource& source) {
  if (source.size >= UINT32_MAX) fail("expected an archive below 4 GiB, got {} bytes", source.size);
  constexpr size_t kEndRecordSize = 22;
  const size_t tail_size = std::min<uint64_t>(source.size, kEndRecordSize + UINT16_MAX);
  ByteReader tail_reader(source.open(source.size - tail_size));
  const std::string_view tail = tail_reader.read(tail_size);
  const size_t end_record = tail.rfind("PK\5\6");
  if (end_record == std::string_view::npos || end_record + kEndRecordSize > tail.size()) {
    fail("truncated or not a .npz archive: its {} bytes end with no ZIP directory", source.size);
  }

  ByteReader directory(source.open(load<uint32_t>(&tail[end_record + 16])));
  std::vector<ZipMember> members;
  while (directory.peek(4) == "PK\1\2") {
    const std::string record(directory.read(46));
    const ZipEntry entry{load<uint16_t>(&record[10]), load<uint32_t>(&record[16]),
                         load<uint32_t>(&record[24]), load<uint32_t>(&record[42])};
    if ((entry.method != 0 && entry.method != Z_DEFLATED) || entry.size == UINT32_MAX) {
      fail("expected stored or deflated arrays below 4 GiB, got ZIP method {} and {} bytes",
           entry.method, entry.size);
    }
    members.push_back({std::string(directory.read(load<uint16_t>(&record[28]))),
                       [source, entry] { return open_zip_entry(source, entry); }});
    directory.skip(load<uint16_t>(&record[30]) + load<uint16_t>(&record[32]));
  }
  return members;
}

}  // namespace spikemotion::events

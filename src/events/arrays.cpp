#include "spikemotion/core/npy.h"
#include "spikemotion/core/text.h"
#include "table.h"
#include "zip.h"

namespace spikemotion::events {
namespace {

// A strided sequence of numbers in a .npy file.
struct ArrayColumn {
  std::function<ByteReader()> open;
  NpyField field;
  uint64_t offset = 0;
  size_t stride = 0;
  size_t row_count = 0;
};

// The columns of one or several arrays, by name.
struct ArrayTable {
  std::vector<std::string> names;
  std::vector<ArrayColumn> columns;

  // Adds the fields of a structured array, a vector as `name`, or a matrix as t, x, y and p.
  void add_array(const std::string& name, const std::function<ByteReader()>& open) {
    const NpyHeader header =
        parse_npy_header(open().peek(kMaxNpyHeaderBytes), escape_unprintable(name));
    const std::vector<size_t>& shape = header.shape;
    if (shape.size() == 1) {
      for (const NpyField& field : header.fields) {
        names.push_back(field.name.empty() ? name : field.name);
        columns.push_back({open, field, header.data_offset, header.element_size, shape[0]});
      }
    } else if (shape.size() == 2 && shape[1] == 4 && header.fields.size() == 1) {
      for (size_t i = 0; i < 4; ++i) {
        ArrayColumn column{open, header.fields[0], header.data_offset, header.element_size,
                           shape[0]};
        if (header.is_fortran_order) {
          column.offset += i * column.row_count * column.stride;
        } else {
          column.field.offset += i * column.stride;
          column.stride *= 4;
        }
        names.emplace_back(1, "txyp"[i]);
        columns.push_back(column);
      }
    }
  }
};

TableRows read_array_rows(std::vector<ArrayColumn> columns) {
  std::vector<ByteReader> inputs;
  for (const ArrayColumn& column : columns) inputs.emplace_back(column.open()).skip(column.offset);
  for (TableRow row{.number = 1}; row.number <= columns[0].row_count; ++row.number) {
    for (size_t i = 0; i < columns.size(); ++i) {
      row.values[i] = columns[i].field.get_value(&inputs[i].read(columns[i].stride).front());
    }
    co_yield row;
  }
}

Decoder open_array_table(const ArrayTable& table) {
  const std::optional<TableColumns> layout = find_table_columns(table.names);
  if (!layout) {
    fail(
        "expected fields or arrays named t, x, y and p, or an array of shape (events, 4); got [{}]",
        escape_unprintable(join(table.names, ", ")));
  }
  std::vector<ArrayColumn> columns;
  for (const size_t index : layout->indices) {
    columns.push_back(table.columns[index]);
    if (columns.back().row_count == columns[0].row_count) continue;
    fail("expected {} values in {}, got {}", columns[0].row_count,
         escape_unprintable(table.names[index]), columns.back().row_count);
  }
  return open_table([&] { return read_array_rows(columns); }, layout->time_scale);
}

}  // namespace

Decoder open_npy(const ByteSource& source) {
  ArrayTable table;
  table.add_array("array", [source] { return ByteReader(source.open(0)); });
  return open_array_table(table);
}

Decoder open_npz(const ByteSource& source) {
  ArrayTable table;
  std::exception_ptr first_error;
  for (const ZipMember& member : list_zip_members(source)) {
    try {
      table.add_array(member.name.substr(0, member.name.rfind(".npy")), member.open);
    } catch (const InputError&) {
      // An unreadable array, such as a string of metadata, matters only if a column is absent.
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (first_error && !find_table_columns(table.names)) std::rethrow_exception(first_error);
  return open_array_table(table);
}

}  // namespace spikemotion::events

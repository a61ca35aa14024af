#include "daftar/record/marker.h"

#include "daftar/record/builder.h"
#include "daftar/record/records.h"

namespace daftar::record {
namespace {

// Both key and value are a version and then one field.
template <class Field>
Bytes versioned(Field field) {
  Bytes bytes;
  ByteWriter out{bytes};
  out.write(std::int16_t{0});
  out.write(field);
  return bytes;
}

template <class Field>
Field field_of(std::optional<ByteView> bytes) {
  ByteReader in{bytes.value_or(ByteView{})};
  in.read<std::int16_t>();
  return in.read<Field>();
}

}  // namespace

Bytes build_marker(const Marker& marker, Timestamp now) {
  BatchBuilder builder{{.attributes = BatchHeader::kTransactional | BatchHeader::kControl,
                        .producer = marker.producer,
                        .producer_epoch = marker.producer_epoch}};
  builder.add(now, versioned(marker.outcome), versioned(marker.coordinator_epoch));
  return builder.finish();
}

std::optional<Marker> read_marker(const Batch& batch) {
  RecordReader records{batch};
  const std::optional<Record> record = records.next();
  if (!record) return std::nullopt;
  return Marker{batch.header.producer, batch.header.producer_epoch, field_of<Outcome>(record->key),
                field_of<std::int32_t>(record->value)};
}

}  // namespace daftar::record

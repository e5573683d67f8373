#include "lib/onnx/read/wire_check.h"

#include "lib/support/diagnostics.h"
#include "lib/support/source.h"

#include <string.h>

// The limit of protobuf's own parsers.
enum { MAX_DEPTH = 100 };

typedef struct {
  const uint8_t *file;
  MlirLocation location;
} WireChecker;

typedef struct {
  const uint8_t *next;
  const uint8_t *end;
} ByteRange;

static bool take_varint(ByteRange *range, uint64_t *value) {
  *value = 0;
  for (int shift = 0; shift < 64 && range->next < range->end; shift += 7) {
    uint8_t byte = *range->next++;
    *value |= (uint64_t)(byte & 0x7F) << shift;
    if (!(byte & 0x80))
      return true;
  }
  return false;
}

static bool take_bytes(ByteRange *range, uint64_t count, ByteRange *taken) {
  if (count > (uint64_t)(range->end - range->next))
    return false;
  *taken = (ByteRange){range->next, range->next + count};
  range->next += count;
  return true;
}

static bool take_payload(ByteRange *range, unsigned wire_type, ByteRange *payload) {
  uint64_t number = 0;
  switch (wire_type) {
  case PROTOBUF_C_WIRE_TYPE_VARINT:
    return take_varint(range, &number);
  case PROTOBUF_C_WIRE_TYPE_32BIT:
    return take_bytes(range, 4, payload);
  case PROTOBUF_C_WIRE_TYPE_64BIT:
    return take_bytes(range, 8, payload);
  default:
    return take_varint(range, &number) && take_bytes(range, number, payload);
  }
}

static bool fits_field(unsigned wire_type, const ProtobufCFieldDescriptor *field) {
  if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
    return true;
  if (field && (field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING ||
                field->type == PROTOBUF_C_TYPE_BYTES))
    return false;
  return wire_type == PROTOBUF_C_WIRE_TYPE_VARINT || wire_type == PROTOBUF_C_WIRE_TYPE_32BIT ||
         wire_type == PROTOBUF_C_WIRE_TYPE_64BIT;
}

static bool check_message(const WireChecker *checker, const ProtobufCMessageDescriptor *message,
                          ByteRange range, int depth) {
  if (depth > MAX_DEPTH)
    return error_at(checker->location, "the model is nested more than %d levels deep", MAX_DEPTH);
  // A bit for each field, of which no message of ONNX's has 64.
  uint64_t seen = 0;
  while (range.next < range.end) {
    size_t offset = (size_t)(range.next - checker->file);
    uint64_t tag = 0;
    bool has_tag = take_varint(&range, &tag);
    unsigned wire_type = tag & 7;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(message, (unsigned)(tag >> 3));
    if (has_tag && (tag >> 3 == 0 || tag > UINT32_MAX || !fits_field(wire_type, field)))
      return error_at(checker->location, "not an ONNX model: byte %zu starts no field of a %s",
                      offset, message->short_name);
    ByteRange payload = {range.next, range.next};
    if (!has_tag || !take_payload(&range, wire_type, &payload))
      return error_at(checker->location,
                      "truncated, or not an ONNX model: the field at byte %zu runs past the end",
                      offset);
    if (field && field->type == PROTOBUF_C_TYPE_STRING && strcmp(field->name, "doc_string") != 0 &&
        memchr(payload.next, 0, (size_t)(payload.end - payload.next)))
      return error_at(checker->location, "the %s of a %s, at byte %zu, holds a zero byte",
                      field->name, message->short_name, offset);
    if (!field || field->type != PROTOBUF_C_TYPE_MESSAGE)
      continue;
    uint64_t bit = UINT64_C(1) << ((size_t)(field - message->fields) % 64);
    if (field->label != PROTOBUF_C_LABEL_REPEATED && (seen & bit))
      return error_at(checker->location, "a %s has a second %s, at byte %zu", message->short_name,
                      field->name, offset);
    seen |= bit;
    if (!check_message(checker, field->descriptor, payload, depth + 1))
      return false;
  }
  return true;
}

bool check_wire_format(const ProtobufCMessageDescriptor *message, const uint8_t *bytes, size_t size,
                       MlirLocation location) {
  if (size > MAX_ONNX_BYTES)
    return error_at(location, ONNX_IS_TOO_LARGE);
  return check_message(&(WireChecker){bytes, location}, message, (ByteRange){bytes, bytes + size},
                       0);
}

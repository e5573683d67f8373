#include "tools/common/npy.h"

#include "tools/common/input_file.h"
#include "tools/common/report.h"

#include <inttypes.h>
#include <string.h>

static const char MAGIC[] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
enum { VERSION_BYTES = 2, HEADER_ALIGNMENT = 64 };

static const char KIND_CODES[] = {
    [KIND_FLOAT] = 'f', [KIND_BOOL] = 'b', [KIND_SIGNED] = 'i', [KIND_UNSIGNED] = 'u'};

//===--- The header, a Python dictionary ---===//

typedef struct {
  const char *name;
  const char *next;
  const char *end;
  Element element;
  Shape shape;
  bool is_swapped;
  bool is_column_major;
} Header;

static bool report_damage(const Header *header, const char *expected) {
  return report_error("'%s' has a damaged .npy header: expected %s", header->name, expected);
}

static void skip_spaces(Header *header) {
  while (header->next < header->end && *header->next && strchr(" \t\r\n", *header->next))
    header->next++;
}

static bool accept(Header *header, const char *token) {
  skip_spaces(header);
  size_t length = strlen(token);
  if ((size_t)(header->end - header->next) < length || memcmp(header->next, token, length) != 0)
    return false;
  header->next += length;
  return true;
}

static bool parse_string(Header *header, MlirStringRef *string) {
  if (!accept(header, "'") && !accept(header, "\""))
    return report_damage(header, "a string");
  const char *close = memchr(header->next, header->next[-1], (size_t)(header->end - header->next));
  if (!close)
    return report_damage(header, "the end of a string");
  *string = mlirStringRefCreate(header->next, (size_t)(close - header->next));
  header->next = close + 1;
  return true;
}

static bool parse_type(Header *header) {
  enum { MAX_QUOTED = 16 };
  if (accept(header, "["))
    return report_error("'%s' holds records, not plain numbers", header->name);
  MlirStringRef type = {0};
  if (!parse_string(header, &type))
    return false;
  MlirStringRef code = type;
  if (code.length > 0 && code.data[0] && strchr("<>|=", code.data[0])) {
    header->is_swapped = code.data[0] == '>';
    code = mlirStringRefCreate(code.data + 1, code.length - 1);
  }
  header->element = ELEMENT_NONE;
  for (ElementKind kind = KIND_FLOAT; code.length == 2 && kind <= KIND_UNSIGNED; kind++)
    if (code.data[0] == KIND_CODES[kind])
      header->element = element_with(kind, code.data[1] - '0');
  return header->element != ELEMENT_NONE ||
         report_error("'%s' has dtype '%.*s'; save it as float16, float32, float64, bool or an "
                      "integer type",
                      header->name, (int)(type.length < MAX_QUOTED ? type.length : MAX_QUOTED),
                      type.data);
}

static bool parse_order(Header *header) {
  header->is_column_major = accept(header, "True");
  return header->is_column_major || accept(header, "False") ||
         report_damage(header, "True or False");
}

static bool report_too_large(const Header *header) {
  return report_error("'%s' claims more than 2^48 elements", header->name);
}

static bool parse_size(Header *header, int64_t *size) {
  skip_spaces(header);
  const char *start = header->next;
  *size = 0;
  while (header->next < header->end && *header->next >= '0' && *header->next <= '9') {
    *size = 10 * *size + (*header->next++ - '0');
    if (*size > MAX_ELEMENTS)
      return report_too_large(header);
  }
  if (header->next == start)
    return report_damage(header, "a size");
  // Python 2 marked long integers.
  accept(header, "L");
  return true;
}

static bool parse_shape(Header *header) {
  Shape *shape = &header->shape;
  shape->rank = 0;
  if (!accept(header, "("))
    return report_damage(header, "a tuple of sizes");
  while (!accept(header, ")")) {
    if (shape->rank == MAX_RANK)
      return report_error("'%s' has more than %d axes", header->name, MAX_RANK);
    if (!parse_size(header, &shape->sizes[shape->rank++]))
      return false;
    if (accept(header, ","))
      continue;
    if (accept(header, ")"))
      break;
    return report_damage(header, "',' or ')'");
  }
  return shape_is_within_limit(shape) || report_too_large(header);
}

static bool parse_dictionary(Header *header) {
  static const struct {
    const char *key;
    bool (*parse)(Header *);
  } FIELDS[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
  static const char KEYS[] = "the keys descr, fortran_order and shape, once each";
  if (!accept(header, "{"))
    return report_damage(header, "'{'");
  uint64_t seen = 0;
  for (int count = 0; count < COUNT_OF(FIELDS); count++) {
    MlirStringRef key = {0};
    if (accept(header, "}"))
      return report_damage(header, KEYS);
    if (!parse_string(header, &key))
      return false;
    int field = 0;
    while (field < COUNT_OF(FIELDS) && !string_is(key, FIELDS[field].key))
      field++;
    if (field == COUNT_OF(FIELDS) || HAS_BIT(seen, field) || !accept(header, ":"))
      return report_damage(header, KEYS);
    seen |= BIT(field);
    if (!FIELDS[field].parse(header))
      return false;
    accept(header, ",");
  }
  return accept(header, "}") || report_damage(header, "'}'");
}

// Leaves `end` at the data.
static bool parse_header(const unsigned char *bytes, size_t size, Header *header) {
  if (size >= 2 && bytes[0] == 'P' && bytes[1] == 'K')
    return report_error("'%s' is a zip archive, such as .npz; save each array with numpy.save",
                        header->name);
  if (size < sizeof MAGIC + VERSION_BYTES || memcmp(bytes, MAGIC, sizeof MAGIC) != 0)
    return report_error("'%s' is not a .npy file", header->name);
  int version = bytes[sizeof MAGIC];
  if (version < 1 || version > 3)
    return report_error("'%s' has .npy version %d; versions 1 to 3 are supported", header->name,
                        version);
  size_t length_at = sizeof MAGIC + VERSION_BYTES;
  size_t start = length_at + (version == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = length_at; i < start && i < size; i++)
    length |= (size_t)bytes[i] << (8 * (i - length_at));
  if (start > size || length > size - start)
    return report_error("'%s' ends inside its .npy header", header->name);
  header->next = (const char *)bytes + start;
  header->end = header->next + length;
  return parse_dictionary(header);
}

//===--- The data ---===//

static void copy_transposed(const char *source, Array *array) {
  const Shape *shape = &array->shape;
  size_t bytes = (size_t)element_info(array->element)->bytes;
  int64_t strides[MAX_RANK];
  for (int axis = 0; axis < shape->rank; axis++)
    strides[axis] = shape_count(shape, ~ALL_AXES(axis + 1));
  for (int64_t index = 0; index < array->count; index++) {
    int64_t to = 0;
    int64_t rest = index;
    for (int axis = 0; axis < shape->rank; rest /= shape->sizes[axis++])
      to += rest % shape->sizes[axis] * strides[axis];
    memcpy((char *)array->data + (size_t)to * bytes, source + (size_t)index * bytes, bytes);
  }
}

static void swap_bytes(Array *array) {
  int bytes = element_info(array->element)->bytes;
  char *item = array->data;
  for (int64_t index = 0; index < array->count; index++, item += bytes) {
    for (int low = 0, high = bytes - 1; low < high; low++, high--) {
      char byte = item[low];
      item[low] = item[high];
      item[high] = byte;
    }
  }
}

bool npy_parse(const void *bytes, size_t size, const char *name, Array *array) {
  Header header = {.name = name, .next = bytes, .end = bytes};
  if (!parse_header(bytes, size, &header))
    return false;
  Array claimed = {header.element, header.shape,
                   shape_count(&header.shape, ALL_AXES(header.shape.rank))};
  size_t present = size - (size_t)(header.end - (const char *)bytes);
  if (present != array_bytes(&claimed))
    return report_error("'%s' has %zu bytes of data, but its %s needs %zu", name, present,
                        describe_array(&claimed).text, array_bytes(&claimed));
  if (!array_init(array, header.element, &header.shape))
    return false;
  if (header.is_column_major)
    copy_transposed(header.end, array);
  else
    memcpy(array->data, header.end, present);
  if (header.is_swapped)
    swap_bytes(array);
  return true;
}

bool npy_read(const char *path, Array *array) {
  Text contents = {0};
  bool ok = read_whole_file(path, false, &contents) &&
            npy_parse(text_string(&contents), contents.length, path, array);
  text_deinit(&contents);
  return ok;
}

bool npy_write_header(const Array *array, Text *header) {
  static const char VERSION_AND_LENGTH[] = {1, 0, 0, 0};
  const ElementInfo *info = element_info(array->element);
  text_append(header, MAGIC, sizeof MAGIC);
  text_append(header, VERSION_AND_LENGTH, sizeof VERSION_AND_LENGTH);
  size_t start = header->length;
  text_printf(header, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
              info->bytes == 1 ? '|' : '<', KIND_CODES[info->kind], info->bytes);
  for (int axis = 0; axis < array->shape.rank; axis++)
    text_printf(header, "%s%" PRId64, axis ? ", " : "", array->shape.sizes[axis]);
  text_printf(header, "%s), }", array->shape.rank == 1 ? "," : "");
  text_printf(header, "%*s\n", HEADER_ALIGNMENT - 1 - (int)(header->length % HEADER_ALIGNMENT), "");
  if (header->failed)
    return report_error("out of memory");
  size_t length = header->length - start;
  header->data[start - 2] = (char)(length & 0xFF);
  header->data[start - 1] = (char)(length >> 8);
  return true;
}

// Reads libnorm's build ID from memory, since its file may have been replaced after it was loaded.
#include "tools/python/native/methods.h"

#include <link.h>
#include <string.h>

typedef ElfW(Phdr) Segment;
typedef ElfW(Nhdr) Note;

typedef struct {
  uintptr_t address_in_library;
  const char *id;
  Py_ssize_t size;
} Search;

static size_t round_up(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static void read_notes(const char *notes, const Segment *segment, Search *search) {
  size_t alignment = segment->p_align == 8 ? 8 : 4;
  for (size_t at = 0; at + sizeof(Note) <= segment->p_memsz;) {
    const Note *note = (const Note *)(notes + at);
    size_t contents = round_up(at + sizeof *note + note->n_namesz, alignment);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
        memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
      search->id = notes + contents;
      search->size = note->n_descsz;
    }
    at = round_up(contents + note->n_descsz, alignment);
  }
}

static int visit_library(struct dl_phdr_info *library, size_t size, void *data) {
  (void)size;
  Search *search = data;
  const Segment *end = library->dlpi_phdr + library->dlpi_phnum;
  bool found = false;
  for (const Segment *segment = library->dlpi_phdr; segment < end; segment++)
    found |= segment->p_type == PT_LOAD &&
             search->address_in_library - library->dlpi_addr - segment->p_vaddr < segment->p_memsz;
  for (const Segment *segment = library->dlpi_phdr; found && segment < end; segment++)
    if (segment->p_type == PT_NOTE)
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives an address as an integer.
      read_notes((const char *)(library->dlpi_addr + segment->p_vaddr), segment, search);
  return found;
}

PyObject *build_id(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  Search search = {(uintptr_t)normVersion()};
  dl_iterate_phdr(visit_library, &search);
  return search.id ? PyBytes_FromStringAndSize(search.id, search.size) : Py_NewRef(Py_None);
}

#include "lib/targets/wgsl/shader/names.h"

#include <stdio.h>
#include <string.h>

enum { MAX_STEM = 40 };

// WGSL's keywords and reserved words.
static const char RESERVED[] =
    "alias break case const const_assert continue continuing default diagnostic discard else "
    "enable false fn for if let loop override requires return struct switch true var while NULL "
    "Self abstract active alignas alignof as asm asm_fragment async attribute auto await become "
    "binding_array cast catch class co_await co_return co_yield coherent column_major common "
    "compile compile_fragment concept const_cast consteval constexpr constinit crate debugger "
    "decltype delete demote demote_to_helper do dynamic_cast enum explicit export extends extern "
    "external fallthrough filter final finally friend from fxgroup get goto groupshared highp impl "
    "implements import inline instanceof interface layout lowp macro macro_rules match mediump "
    "meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation "
    "non_coherent noncoherent noperspective null nullptr of operator package packoffset partition "
    "pass patch pixelfragment precise precision premerge priv protected pub public readonly ref "
    "regardless register reinterpret_cast require resource restrict self set shared sizeof smooth "
    "snorm static static_assert static_cast std subroutine super target template this thread_local "
    "throw trait try type typedef typeid typename typeof union unless unorm unsafe unsized use "
    "using varying virtual volatile wgsl where with writeonly yield";

bool mentions(const char *code, const char *identifier) {
  for (const char *at = strstr(code, identifier); at; at = strstr(at + 1, identifier))
    if ((at == code || !is_word_character(at[-1])) && !is_word_character(at[strlen(identifier)]))
      return true;
  return false;
}

Description identifier_for(MlirStringRef name, const char *fallback) {
  Description result = {0};
  int length = 0;
  bool follows_gap = false;
  for (size_t i = 0; i < name.length && length < MAX_STEM - 1; i++) {
    char c = name.data[i];
    bool is_kept = is_word_character(c) && c != '_' && (length || c > '9');
    if (is_kept && follows_gap && length)
      result.text[length++] = '_';
    if (is_kept)
      result.text[length++] = c;
    follows_gap = !is_kept;
  }
  return length && !mentions(RESERVED, result.text) ? result : describe("%s", fallback);
}

Description identifier_at(MlirLocation location, const char *fallback) {
  return mlirLocationIsAName(location)
             ? identifier_for(mlirIdentifierStr(mlirLocationNameGetName(location)), fallback)
             : describe("%s", fallback);
}

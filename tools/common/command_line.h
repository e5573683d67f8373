// Parses a tool's flags and its one input file, from a table that also gives --help.
#ifndef NORM_TOOLS_COMMAND_LINE_H
#define NORM_TOOLS_COMMAND_LINE_H

#include <stdbool.h>

// The words point into argv. The caller frees `words`.
typedef struct {
  const char **words;
  int count;
} WordList;

// Exactly one of the four destinations is set. It keeps its value if the flag isn't given.
typedef struct {
  // With its dashes.
  const char *name;
  // What --help calls the value. A switch or a choice has none.
  const char *value_name;
  const char *help;
  bool *is_set;
  const char **word;
  // The flag may be repeated.
  WordList *list;
  // From 0 to `maximum`, or the position of the value among `choices`.
  int *number;
  int maximum;
  // Ends with a null pointer.
  const char *const *choices;
} Flag;

enum { MAX_FLAGS = 32 };

typedef struct {
  const char *tool;
  // What follows the tool's name in the usage line.
  const char *usage;
  const char *summary;
  const char *examples;
  // The first without a name ends them.
  Flag flags[MAX_FLAGS];
} CommandLine;

void command_line_add(CommandLine *line, Flag flag);

// PARSE_FINISHED means that --help or --version has been answered.
typedef enum { PARSE_PROCEED, PARSE_FINISHED, PARSE_FAILED } ParseOutcome;

ParseOutcome command_line_parse(const CommandLine *line, int argc, char **argv, const char **file);

// Flushes standard output, and gives main's return value.
int exit_status(bool ok);

#endif

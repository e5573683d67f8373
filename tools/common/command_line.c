#include "tools/common/command_line.h"

#include "tools/common/report.h"

#include <assert.h>
#include <errno.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int flag_count(const CommandLine *line) {
  int count = 0;
  while (count < MAX_FLAGS && line->flags[count].name)
    count++;
  return count;
}

void command_line_add(CommandLine *line, Flag flag) {
  int count = flag_count(line);
  assert(count < MAX_FLAGS);
  line->flags[count] = flag;
}

static Description describe_value(const Flag *flag) {
  Description value = {0};
  if (flag->value_name)
    snprintf(value.text, sizeof value.text, "%s", flag->value_name);
  for (int i = 0; flag->choices && flag->choices[i]; i++) {
    size_t used = strlen(value.text);
    snprintf(value.text + used, sizeof value.text - used, "%s%s", i ? "|" : "", flag->choices[i]);
  }
  return value;
}

static void print_flag(const Flag *flag) {
  enum { HELP_COLUMN = 26 };
  int width = printf("  %s %s", flag->name, describe_value(flag).text);
  printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", flag->help);
}

static void print_help(const CommandLine *line) {
  printf("%s\n\nUsage: %s %s\n\nOptions:\n", line->summary, line->tool, line->usage);
  for (int i = 0; i < flag_count(line); i++)
    print_flag(&line->flags[i]);
  print_flag(&(Flag){.name = "--help", .help = "Print this text"});
  print_flag(&(Flag){.name = "--version", .help = "Print the version"});
  printf("\nExamples:\n%s", line->examples);
}

static bool store_choice(const Flag *flag, const char *value) {
  for (int i = 0; flag->choices[i]; i++) {
    if (strcmp(flag->choices[i], value) == 0) {
      *flag->number = i;
      return true;
    }
  }
  return report_error("%s takes %s, not '%s'", flag->name, describe_value(flag).text, value);
}

static bool store_number(const Flag *flag, const char *value) {
  char *end = NULL;
  long number = strtol(value, &end, 10);
  if (end == value || *end != '\0' || number < 0 || number > flag->maximum)
    return report_error("%s takes a whole number from 0 to %d, not '%s'", flag->name, flag->maximum,
                        value);
  *flag->number = (int)number;
  return true;
}

static bool store_value(const Flag *flag, const char *value, int most_words) {
  if (flag->number)
    return flag->choices ? store_choice(flag, value) : store_number(flag, value);
  if (flag->word) {
    *flag->word = value;
    return true;
  }
  if (!flag->list->words)
    flag->list->words = allocate((size_t)most_words, sizeof(const char *));
  if (flag->list->words)
    flag->list->words[flag->list->count++] = value;
  return flag->list->words != NULL;
}

// Advances `position` if the value is the next word.
static bool parse_flag(const CommandLine *line, int argc, char **argv, int *position,
                       bool *is_given) {
  const char *word = argv[*position];
  size_t length = strcspn(word, "=");
  const char *value = word[length] == '=' ? word + length + 1 : NULL;
  for (int i = 0; i < flag_count(line); i++) {
    const Flag *flag = &line->flags[i];
    if (strlen(flag->name) != length || strncmp(flag->name, word, length) != 0)
      continue;
    if (flag->is_set) {
      *flag->is_set = true;
      return !value || report_error("%s takes no value", flag->name);
    }
    if (is_given[i] && !flag->list)
      return report_error("%s is given twice", flag->name);
    is_given[i] = true;
    if (!value && *position + 1 < argc && strncmp(argv[*position + 1], "--", 2) != 0)
      value = argv[++*position];
    if (!value || value[0] == '\0')
      return report_error("%s needs a value: %s", flag->name, describe_value(flag).text);
    return store_value(flag, value, argc);
  }
  return report_error("unknown option '%.*s'; see %s --help", (int)length, word, line->tool);
}

ParseOutcome command_line_parse(const CommandLine *line, int argc, char **argv, const char **file) {
  bool is_given[MAX_FLAGS] = {0};
  bool flags_have_ended = false;
  bool ok = true;
  *file = NULL;
  for (int position = 1; ok && position < argc; position++) {
    const char *word = argv[position];
    if (flags_have_ended || word[0] != '-' || word[1] == '\0') {
      ok = !*file ||
           report_error("%s takes one file, but got '%s' and '%s'", line->tool, *file, word);
      *file = word;
    } else if (strcmp(word, "--") == 0) {
      flags_have_ended = true;
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
      print_help(line);
      return PARSE_FINISHED;
    } else if (strcmp(word, "--version") == 0) {
      printf("%s " NORM_VERSION " (LLVM " LLVM_VERSION_STRING ")\n", line->tool);
      return PARSE_FINISHED;
    } else {
      ok = parse_flag(line, argc, argv, &position, is_given);
    }
  }
  if (ok && !*file)
    ok = report_error("no input file; usage: %s %s", line->tool, line->usage);
  return ok ? PARSE_PROCEED : PARSE_FAILED;
}

int exit_status(bool ok) {
  if (ok && (fflush(stdout) != 0 || ferror(stdout)))
    ok = report_error("cannot write to standard output: %s", strerror(errno));
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

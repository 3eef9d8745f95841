/* options.c: reads the command line, and refuses whatever is out of range by name. */
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/log.h"
#include "common/number.h"
#include "fatal.h"
#include "rates.h"

#define MAX_SETTINGS 32
#define FIRST_CODE 256 /* above every character that getopt_long() returns */
#define HELP_COLUMN 22
#define BLANKS " \t\r\n"

struct options options = {.duration = SECOND, .runs = 3};

static const struct setting common_settings[] = {
	{"seconds", "S", "length of each measurement (1)", .duration = &options.duration,
         .least = MIN_TRIAL_SECONDS, .most = MAX_TRIAL_SECONDS},
	{"runs", "N", "measurements of each contender (3)", .integer = &options.runs, .least = 1,
         .most = MAX_RUNS},
	{"contenders", "NAME,...", "run only these", .text = &options.contenders},
	{"json", "", "print one JSON object per line", .flag = &options.json},
	{"help", "", "print this", .flag = &options.help},
	{0},
};

static int read_word(const struct setting *setting, const char *text)
{
	for (int i = 0; setting->words[i]; i++)
		if (strcasecmp(text, setting->words[i]) == 0)
			return i;
	log_line("--%s does not take \"%s\". It takes:", setting->name, text);
	for (int i = 0; setting->words[i]; i++)
		fprintf(stderr, "  %s\n", setting->words[i]);
	exit(EXIT_USAGE);
}

static void check_number(const struct setting *setting, const char *text, bool parsed, double value)
{
	bool in_range = value >= setting->least && value <= setting->most; /* which NAN is not */

	if (!parsed || !in_range)
		fatal_usage("--%s takes a %s from %g to %g, not \"%s\"", setting->name,
		            setting->integer || setting->list ? "whole number" : "number",
		            setting->least, setting->most, text);
}

static int read_integer(const struct setting *setting, const char *text)
{
	if (setting->words)
		return read_word(setting, text);

	uint64_t value = 0;
	bool parsed = parse_decimal(text, &value);

	check_number(setting, text, parsed, (double)value);
	return (int)value;
}

static int64_t read_duration(const struct setting *setting, const char *text)
{
	int64_t value = 0;
	bool parsed = parse_duration(text, &value);

	check_number(setting, text, parsed, in_seconds(value));
	return value;
}

static double read_real(const struct setting *setting, const char *text)
{
	char *end;
	double value = strtod(text, &end);

	check_number(setting, text, end != text && !*end, value);
	return value;
}

void options_parse_list(const struct setting *setting, const char *text)
{
	struct list *list = setting->list;
	char *copy = duplicate(text);

	list->count = 0;
	for (char *item = strtok(copy, "," BLANKS); item; item = strtok(NULL, "," BLANKS)) {
		if (list->count == MAX_LIST)
			fatal_usage("--%s takes at most %d values", setting->name, MAX_LIST);
		list->at[list->count++] = read_integer(setting, item);
	}
	free(copy);
	if (list->count == 0)
		fatal_usage("--%s needs a value", setting->name);
}

static void store(const struct setting *setting, const char *text)
{
	if (setting->flag)
		*setting->flag = true;
	else if (setting->text)
		*setting->text = text;
	else if (setting->list)
		options_parse_list(setting, text);
	else if (setting->real)
		*setting->real = read_real(setting, text);
	else if (setting->duration)
		*setting->duration = read_duration(setting, text);
	else
		*setting->integer = read_integer(setting, text);
}

/* Put a scenario's @own settings and the common ones into @all. Return: how many there are. */
static int all_settings(const struct setting *own, struct setting all[MAX_SETTINGS])
{
	int count = 0;

	while (own->name)
		all[count++] = *own++;
	for (const struct setting *setting = common_settings; setting->name; setting++)
		all[count++] = *setting;
	return count;
}

void options_parse(int argc, char **argv, const struct setting *own)
{
	struct setting all[MAX_SETTINGS];
	struct option known[MAX_SETTINGS + 1] = {0};
	int count = all_settings(own, all), code;

	for (int i = 0; i < count; i++)
		known[i] = (struct option){.name = all[i].name,
		                           .has_arg = all[i].flag ? no_argument : required_argument,
		                           .val = FIRST_CODE + i};
	while ((code = getopt_long(argc, argv, "", known, NULL)) != -1) {
		if (code < FIRST_CODE || code >= FIRST_CODE + count)
			fatal_usage("try --help");
		store(&all[code - FIRST_CODE], optarg);
	}
	if (optind < argc)
		fatal_usage("unexpected argument \"%s\"", argv[optind]);
}

void options_print_help(const struct setting *own)
{
	struct setting all[MAX_SETTINGS];
	int count = all_settings(own, all);

	for (int i = 0; i < count; i++)
		printf("  --%s %-*s %s\n", all[i].name, HELP_COLUMN - (int)strlen(all[i].name),
		       all[i].argument, all[i].help);
}

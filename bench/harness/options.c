/* options.c: reads the command line, and refuses whatever is out of range by name. */
#include "options.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_SETTINGS 32
#define FIRST_CODE 256 /* above every character that getopt_long() returns */
#define BLANKS " \t\r\n"

struct common common = {.seconds = 1, .runs = 3};

static const struct setting common_settings[] = {
	{"seconds", "S", "length of each measurement (1)", .real = &common.seconds,
         .least = MIN_SECONDS, .most = MAX_SECONDS},
	{"runs", "N", "measurements of each contender (3)", .integer = &common.runs, .least = 1,
         .most = MAX_RUNS},
	{"contenders", "NAME,...", "run only these", .text = &common.contenders},
	{"json", "", "print one JSON object per line", .flag = &common.json},
	{"help", "", "print this", .flag = &common.help},
	{0},
};

static int parse_word(const struct setting *setting, const char *text)
{
	for (int i = 0; setting->words[i]; i++)
		if (strcasecmp(text, setting->words[i]) == 0)
			return i;
	warnx("--%s does not take \"%s\". It takes:", setting->name, text);
	for (int i = 0; setting->words[i]; i++)
		fprintf(stderr, "  %s\n", setting->words[i]);
	exit(EXIT_USAGE);
}

static double parse_value(const struct setting *setting, const char *text)
{
	if (setting->words)
		return parse_word(setting, text);

	char *end;
	double value = strtod(text, &end);
	bool is_number = end != text && end[strspn(end, BLANKS)] == '\0';
	bool in_range = value >= setting->least && value <= setting->most;

	if (!is_number || !in_range || (!setting->real && value != floor(value)))
		errx(EXIT_USAGE, "--%s takes a %s from %g to %g, not \"%s\"", setting->name,
		     setting->real ? "number" : "whole number", setting->least, setting->most,
		     text);
	return value;
}

void options_parse_list(const struct setting *setting, const char *text)
{
	struct list *list = setting->list;
	char *copy = strdup(text);

	if (!copy)
		err(EXIT_FAILURE, "strdup");
	list->count = 0;
	for (char *item = strtok(copy, "," BLANKS); item; item = strtok(NULL, "," BLANKS)) {
		if (list->count == MAX_LIST)
			errx(EXIT_USAGE, "--%s takes at most %d values", setting->name, MAX_LIST);
		list->at[list->count++] = (int)parse_value(setting, item);
	}
	free(copy);
	if (list->count == 0)
		errx(EXIT_USAGE, "--%s needs a value", setting->name);
}

static void apply(const struct setting *setting, const char *text)
{
	if (setting->flag)
		*setting->flag = true;
	else if (setting->text)
		*setting->text = text;
	else if (setting->list)
		options_parse_list(setting, text);
	else if (setting->real)
		*setting->real = parse_value(setting, text);
	else
		*setting->integer = (int)parse_value(setting, text);
}

static int gather(const struct setting *own, struct setting all[MAX_SETTINGS])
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
	struct option options[MAX_SETTINGS + 1] = {0};
	int count = gather(own, all), code;

	for (int i = 0; i < count; i++)
		options[i] =
			(struct option){.name = all[i].name,
		                        .has_arg = all[i].flag ? no_argument : required_argument,
		                        .val = FIRST_CODE + i};
	while ((code = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (code < FIRST_CODE || code >= FIRST_CODE + count)
			errx(EXIT_USAGE, "try --help");
		apply(&all[code - FIRST_CODE], optarg);
	}
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument \"%s\"", argv[optind]);
}

void options_print_help(const struct setting *own)
{
	struct setting all[MAX_SETTINGS];
	int count = gather(own, all);

	for (int i = 0; i < count; i++)
		printf("  --%s %-*s %s\n", all[i].name, 22 - (int)strlen(all[i].name),
		       all[i].argument, all[i].help);
}

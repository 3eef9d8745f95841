/* report.c: results for people, as aligned tables, and for programs, as one object per line. */
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fatal.h"
#include "rates.h"

#define NAME_WIDTH 21
#define CELL_WIDTH 12
#define ERASE_LINE "\r\033[K"

void report_progress(const struct scenario *scenario, int run, const char *contender)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, ERASE_LINE "%s, run %d of %d: %s ", scenario->name, run + 1,
		        options.runs, contender);
}

/* Three significant digits, such as 12.3M or 450 ns. */
static void print_cell(double value, enum unit unit)
{
	static const char *const suffixes[][4] = {
		[UNIT_COUNT] = {"", "k", "M", "G"},
		[UNIT_NANOSECONDS] = {" ns", " us", " ms", " s"},
	};
	char text[32] = "-";
	int scale = 0;

	for (; value >= 999.5 && scale < 3; scale++)
		value /= 1000;
	if (!isnan(value))
		snprintf(text, sizeof text, "%.3g%s", value, suffixes[unit][scale]);
	printf("%*s", CELL_WIDTH, text);
}

static void print_headings(const struct scenario *scenario, const struct contest *contest)
{
	printf("%s:", scenario->name);
	for (const struct parameter *parameter = contest->parameters; parameter->name; parameter++)
		if (parameter->word)
			printf(" %s=%s", parameter->name, parameter->word);
		else
			printf(" %s=%.10g", parameter->name, parameter->number);
	printf(" (median of %d x %g s)\n  %-*s", options.runs, in_seconds(options.duration),
	       NAME_WIDTH, "contender");
	for (int i = 0; scenario->metrics[i].key; i++) {
		if (scenario->metrics[i].heading)
			printf("%*s", CELL_WIDTH, scenario->metrics[i].heading);
		if (i == contest->judged_by)
			printf("  spread");
	}
	printf("  ratio\n");
}

static void print_row(const struct scenario *scenario, const struct contest *contest,
                      const struct standing *standing)
{
	const struct outcome *median = &standing->median;

	printf("  %-*s", NAME_WIDTH, standing->name);
	if (!outcome_has_values(median)) {
		printf("%s: %s\n", median->failed ? "FAILED" : "skipped",
		       median->failed ? median->failed : median->skipped);
		return;
	}
	for (int i = 0; scenario->metrics[i].key; i++) {
		if (scenario->metrics[i].heading)
			print_cell(median->values[i], scenario->metrics[i].unit);
		if (i == contest->judged_by)
			printf("%7.0f%%",
			       100 * (standing->most - standing->least) / median->values[i]);
	}
	for (int i = 0; i < standing->ratio_count; i++) {
		const struct ratio *ratio = &standing->ratios[i];

		printf("%s %.*f x %s", i ? "," : " ", ratio->value < 10 ? 2 : 1, ratio->value,
		       ratio->rival);
	}
	printf("\n");
}

static void print_table(const struct scenario *scenario, const struct contest *contest,
                        const struct standing *standings, int count)
{
	print_headings(scenario, contest);
	for (int i = 0; i < count; i++)
		print_row(scenario, contest, &standings[i]);
	for (int i = 0; i < count && scenario->print_details; i++)
		if (outcome_has_values(&standings[i].median))
			scenario->print_details(standings[i].name, standings[i].median.values);
	printf("\n");
}

void report_bars(const char *const *labels, const double *values, int count)
{
	static const char bar[] = "########################################";
	double largest = 1;

	for (int i = 0; i < count; i++)
		largest = fmax(largest, values[i]);
	for (int i = 0; i < count; i++) {
		int length = (int)ceil(values[i] / largest * (sizeof bar - 1));

		printf("    %-*s", NAME_WIDTH - 2, labels[i]);
		print_cell(values[i], UNIT_COUNT);
		printf("%s%.*s\n", length ? "  " : "", length, bar);
	}
}

static void print_json_results(const struct scenario *scenario, const struct contest *contest,
                               const struct standing *standing)
{
	printf(", \"runs\": %d, \"seconds\": %g", options.runs, in_seconds(options.duration));
	for (int i = 0; scenario->metrics[i].key; i++)
		if (isfinite(standing->median.values[i]))
			printf(", \"%s\": %.9g", scenario->metrics[i].key,
			       standing->median.values[i]);
	printf(", \"judged_by\": \"%s\", \"min\": %.9g, \"max\": %.9g, \"ratios\": {",
	       scenario->metrics[contest->judged_by].key, standing->least, standing->most);
	for (int i = 0; i < standing->ratio_count; i++)
		printf("%s\"%s\": %.5g", i ? ", " : "", standing->ratios[i].rival,
		       standing->ratios[i].value);
	printf("}");
}

/* Every string here is a constant of this program, so none needs escaping. */
static void print_json(const struct scenario *scenario, const struct contest *contest,
                       const struct standing *standing)
{
	printf("{\"scenario\": \"%s\", \"contender\": \"%s\"", scenario->name, standing->name);
	for (const struct parameter *parameter = contest->parameters; parameter->name; parameter++)
		if (parameter->word)
			printf(", \"%s\": \"%s\"", parameter->name, parameter->word);
		else
			printf(", \"%s\": %.9g", parameter->name, parameter->number);
	if (standing->median.failed)
		printf(", \"failed\": \"%s\"", standing->median.failed);
	else if (standing->median.skipped)
		printf(", \"skipped\": \"%s\"", standing->median.skipped);
	else
		print_json_results(scenario, contest, standing);
	printf("}\n");
}

void report_contest(const struct scenario *scenario, const struct contest *contest,
                    const struct standing *standings, int count)
{
	if (isatty(STDERR_FILENO))
		fputs(ERASE_LINE, stderr);
	if (options.json)
		for (int i = 0; i < count; i++)
			print_json(scenario, contest, &standings[i]);
	else
		print_table(scenario, contest, standings, count);
	if (fflush(stdout) != 0)
		fatal_errno("cannot write the results");
}

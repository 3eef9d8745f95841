/* scan.c: skipping entries by their regions, and asking the filter about the rest. */
#include "channel/scan.h"

#include "base/bitmap.h"
#include "channel/log.h"

static bool answer_has_member(const struct scan *scan)
{
	for (uint32_t i = 0; i < scan->question.words; i++)
		if (scan->question.answer[i] & scan->members[i])
			return true;
	return false;
}

bool nu_scan_next(struct scan *scan)
{
	const struct log log = scan->bus->log; /* a local copy stays in registers */

	for (uint64_t position = scan->next; position < scan->end; position++) {
		uint64_t entry = log_entry(&log, position);

		if (!log_entry_is(&log, entry, position))
			break;
		if (!bitset_test(scan->regions.bits, log_entry_region(entry)))
			continue;
		scan->record = log_record(&log, log_entry_line(entry), &scan->size);
		if (!scan->record)
			continue;
		struct messages messages = messages_of(scan->record, scan->size);

		/* If the answer has not changed, `is_wanted` stays as it was for the last batch. */
		if (!filter_answer_stands(&scan->question, messages) &&
		    nu_filter_ask(scan->bus, &scan->question, messages))
			scan->is_wanted = answer_has_member(scan);
		if (scan->is_wanted) {
			scan->position = position;
			scan->next = position + 1;
			return true;
		}
	}
	return false;
}

void nu_scan_begin_single(struct single_scan *single, const struct nudge_bus *bus, uint32_t index,
                          uint64_t from, uint64_t end)
{
	single->member = bit_of(index);
	single->scan = (struct scan){
		.bus = bus,
		.next = from,
		.end = end,
		.question = {.first = index / 64, .words = 1, .answer = &single->answer},
		.members = &single->member,
		.regions = nu_filter_regions(bus, index),
	};
}

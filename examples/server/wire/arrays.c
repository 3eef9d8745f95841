/*
 * arrays.c: converts an array one element at a time. Its binary form is the number of dimensions,
 * whether it has a NULL, the elements' type, a length and a lower bound for each dimension, and
 * then each element as a field.
 */
#include "wire/arrays.h"

#include "wire/array_text.h"
#include "wire/compound.h"
#include "wire/reader.h"
#include "wire/reply.h"
#include "wire/values.h"

/* An element can grow, as 1e999 does in jsonb, so their sum is checked as they are converted. */
static bool add_size(size_t *size, const char *element, struct error *error)
{
	*size += element ? strlen(element) : 0;
	return check_compound_size(*size, error);
}

bool array_cast(uint32_t from, uint32_t to, const char **value, struct arena *arena,
                struct error *error)
{
	struct arena scratch = {0};
	struct array array;
	size_t size = 0;
	bool ok = array_parse(*value, &array, &scratch, error);

	for (size_t i = 0; ok && i < array.elements.count; i++)
		ok = value_cast(from, to, &array.elements.items[i], &scratch, error) &&
		     add_size(&size, array.elements.items[i], error);
	*value = ok ? array_print(&array, arena, error) : NULL;
	arena_free(&scratch);
	return *value != NULL;
}

static bool invalid(struct reader *reader, const char *what)
{
	return fail(reader->error, INVALID_BINARY, "incorrect binary data format: %s", what);
}

/* Sets *@count to the number of elements that follow. */
static bool read_header(struct reader *reader, uint32_t element_type, struct array *array,
                        uint64_t *count)
{
	array->dimensions = read_unsigned(reader, 4);
	if (array->dimensions > INT32_MAX)
		return invalid(reader, "the number of an array's dimensions is negative");
	if (!check_dimensions(array->dimensions, reader->error))
		return false;
	if (read_unsigned(reader, 4) > 1)
		return invalid(reader, "an array has unknown flags");

	uint32_t type = read_unsigned(reader, 4);

	/* PostgreSQL overlooks a type that is not built in, whose OID differs between databases. */
	if (!reader->failed && type != element_type && type < FIRST_UNSTABLE_OID)
		return fail(reader->error, TYPE_MISMATCH,
		            "binary data has array element type %u instead of expected %u (%s)",
		            type, element_type, type_name(element_type));
	*count = array->dimensions > 0;
	for (unsigned i = 0; i < array->dimensions; i++) {
		uint64_t length = read_unsigned(reader, 4);

		array->lengths[i] = (int32_t)length;
		array->lower_bounds[i] = (int32_t)read_unsigned(reader, 4);
		if (reader->failed || !check_elements(length, reader->error) ||
		    !check_elements(*count *= length, reader->error))
			return false;
		if (array->lower_bounds[i] > INT32_MAX - array->lengths[i])
			return fail(reader->error, LIMIT_EXCEEDED,
			            "array lower bound is too large");
	}
	if (*count == 0)
		array->dimensions = 0;
	return !reader->failed;
}

static bool read_array(struct reader *reader, uint32_t element_type, struct array *array,
                       struct arena *arena)
{
	uint64_t count;
	size_t total = 0;

	if (!read_header(reader, element_type, array, &count))
		return false;
	while (array->elements.count < count) {
		uint32_t size = read_unsigned(reader, 4);
		const char *element = NULL;

		if (reader->failed)
			return false;
		if (size != UINT32_MAX) {
			if (size > (size_t)(reader->end - reader->at))
				return invalid(reader, "an element is longer than its array");
			if (!value_from_wire(element_type, true, read_bytes(reader, size), size,
			                     &element, arena, reader->error) ||
			    !add_size(&total, element, reader->error))
				return false;
		}
		list_append(&array->elements, element, arena);
	}
	return reader->at == reader->end || invalid(reader, "there is more after an array");
}

bool array_from_binary(uint32_t element_type, const char *data, size_t size, const char **value,
                       struct arena *arena, struct error *error)
{
	struct reader reader = {data, data + size, error, false};
	struct arena scratch = {0};
	struct array array = {0};
	bool ok = read_array(&reader, element_type, &array, &scratch);

	*value = ok ? array_print(&array, arena, error) : NULL;
	arena_free(&scratch);
	return *value != NULL;
}

void put_array(struct buffer *out, uint32_t element_type, const char *value)
{
	struct arena scratch = {0};
	struct array array;
	struct error none; /* array_print() wrote the value, so it parses */
	size_t mark = out->size;
	bool has_null = false;

	array_parse(value, &array, &scratch, &none);
	for (size_t i = 0; i < array.elements.count; i++)
		has_null |= !array.elements.items[i];
	put_integer(out, 0, 4); /* the field's size, which is known at the end */
	put_integer(out, array.dimensions, 4);
	put_integer(out, has_null, 4);
	put_integer(out, element_type, 4);
	for (unsigned i = 0; i < array.dimensions; i++) {
		put_integer(out, (uint32_t)array.lengths[i], 4);
		put_integer(out, (uint32_t)array.lower_bounds[i], 4);
	}
	for (size_t i = 0; i < array.elements.count; i++)
		put_value(out, element_type, true, array.elements.items[i]);
	big_endian_store(out->data + mark, out->size - mark - 4, 4);
	arena_free(&scratch);
}

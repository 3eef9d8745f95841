/* privacy.c: walking a path to see who could have made each step of it. */
#include "bus/named/privacy.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bus/named/directory.h"

#define MAX_LINKS 40 /* as Linux's own limit */

/* A path that is being resolved one name at a time, as the kernel would. */
struct route {
	const struct nudge_bus_options *options;
	char done[PATH_MAX]; /* the way so far: absolute, with no links, and "" for the root */
	char rest[PATH_MAX]; /* the way still to go */
	char scratch[PATH_MAX];
	int links;
};

static bool is_ours_or_roots(const struct stat *file)
{
	return file->st_uid == geteuid() || file->st_uid == 0;
}

/*
 * Whether somebody we do not trust could have put @entry in @parent. A host that shares with a
 * group trusts that group's files, unless the directory may give its group to anybody's files.
 */
static bool is_planted(const struct route *route, const struct stat *entry,
                       const struct stat *parent)
{
	bool may_be_inherited = parent->st_mode & 002 && parent->st_gid == entry->st_gid;

	if (route->options->flags & NUDGE_BUS_GROUP && entry->st_gid == route->options->group &&
	    !may_be_inherited)
		return false;
	return parent->st_mode & 022 && !is_ours_or_roots(entry) && entry->st_uid != parent->st_uid;
}

/* Puts @first and a slash before @after, as the way still to go. Either may be in `rest`. */
static int set_rest(struct route *route, const char *first, const char *after)
{
	char joined[PATH_MAX];

	if (snprintf(joined, sizeof joined, "%s/%s", first, after) >= (int)sizeof joined)
		return -ENAMETOOLONG;
	memcpy(route->rest, joined, strlen(joined) + 1);
	return 0;
}

static void go_up(struct route *route)
{
	char *slash = strrchr(route->done, '/');

	if (slash)
		*slash = '\0';
}

/* Replaces the link at the end of `done` by its target, which comes before @after. */
static int follow_link(struct route *route, const char *after)
{
	ssize_t length = readlink(route->done, route->scratch, sizeof route->scratch - 1);

	if (length < 0)
		return errno == EINVAL ? -ENOENT : -errno;
	route->scratch[length] = '\0';
	if (route->scratch[0] == '/')
		route->done[0] = '\0';
	else
		go_up(route);
	return ++route->links > MAX_LINKS ? -ELOOP : set_rest(route, route->scratch, after);
}

/* Goes into the entry @name of `done`, and tells what that is. */
static int step(struct route *route, const char *name, struct stat *entry)
{
	size_t length = strlen(route->done), room = sizeof route->done - length;
	struct stat parent;

	if (stat(length ? route->done : "/", &parent))
		return -errno;
	if ((size_t)snprintf(route->done + length, room, "/%s", name) >= room)
		return -ENAMETOOLONG;
	if (lstat(route->done, entry))
		return -errno;
	return is_planted(route, entry, &parent) ? -EACCES : 0;
}

/* Walks all of `rest`, which must lead to the file that was @opened. */
static int follow_route(struct route *route, const struct stat *opened)
{
	struct stat entry = {0};

	for (char *name, *next = route->rest; (name = strsep(&next, "/"));) {
		if (strcmp(name, "..") == 0)
			go_up(route);
		if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		int error = step(route, name, &entry);

		if (!error && S_ISLNK(entry.st_mode)) {
			error = follow_link(route, next ? next : "");
			next = route->rest;
		}
		if (error)
			return error;
	}
	if (stat(*route->done ? route->done : "/", &entry))
		return -errno;
	return file_id_equal(file_id_of(&entry), file_id_of(opened)) ? 0 : -ENOENT;
}

static int check_path(const char *path, const char *last, const struct nudge_bus_options *options,
                      const struct stat *opened)
{
	struct route *route = calloc(1, sizeof *route);

	if (!route)
		return -ENOMEM;
	route->options = options;
	int error = set_rest(route, path, last);

	/* The working directory could have been planted too. */
	if (!error && *path != '/')
		error = getcwd(route->scratch, sizeof route->scratch)
		                ? set_rest(route, route->scratch, route->rest)
		                : -errno;
	if (!error)
		error = follow_route(route, opened);
	free(route);
	return error == -ENOENT ? RACED : error;
}

/*
 * Whether the options ask to share with users that they do not name. That is so for a mode that
 * lets others in without saying which group, and for a host that asks for whatever bus is there.
 */
static bool accepts_anybodys(const struct nudge_bus_options *options)
{
	return options->flags & NUDGE_BUS_EXISTING || options->mode & 006 ||
	       (options->mode & 060 && !(options->flags & NUDGE_BUS_GROUP));
}

/* The host's own group would be shut out of such a bus, and another would hear its messages. */
static bool has_another_group(const struct nudge_bus_options *options, const struct stat *segment)
{
	return options->flags & NUDGE_BUS_GROUP && !(options->flags & NUDGE_BUS_EXISTING) &&
	       segment->st_gid != options->group;
}

int nu_privacy_check(const char *path, const struct nudge_bus_options *options, int directory,
                     int segment)
{
	struct stat parent, file;

	if (fstat(directory, &parent) || (segment != NO_SEGMENT_YET && fstat(segment, &file)))
		return -errno;
	if (segment != NO_SEGMENT_YET && has_another_group(options, &file))
		return -EACCES;
	if (accepts_anybodys(options))
		return 0;
	/* However we came to a private bus of our own, nobody else can have made it or hear it. */
	if (is_ours_or_roots(&parent) && !(parent.st_mode & 022) &&
	    (segment == NO_SEGMENT_YET || (is_ours_or_roots(&file) && !(file.st_mode & 066))))
		return 0;
	return segment == NO_SEGMENT_YET ? check_path(path, "", options, &parent)
	                                 : check_path(path, SEGMENT_FILE, options, &file);
}

/* users.c: setuid() and chroot(), as a daemon calls them. */
#include "users.h"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "expect.h"

void need_root(void)
{
	if (geteuid() != 0)
		skip("needs root");
}

void become_user(uid_t user, gid_t group)
{
	if (setgroups(1, &group) != 0 || setgid(user) != 0 || setuid(user) != 0)
		skip("cannot change user");
}

void become_nobody(void)
{
	become_user(NOBODY, NOBODY);
}

void enter_jail(void)
{
	OK(mkdir("jail", 0700));
	if (chroot("jail") != 0)
		skip("cannot chroot");
	OK(chdir("/"));
}

void enter_jail_as_nobody(void)
{
	enter_jail();
	become_nobody();
}

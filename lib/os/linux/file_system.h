/* file_system.h: which kind of file system a file is on, by the magic numbers of statfs(2). */
#ifndef NUDGE_OS_LINUX_FILE_SYSTEM_H
#define NUDGE_OS_LINUX_FILE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/statfs.h>

/* The magic number of @fd's file system, or 0 if that cannot be told. */
static inline uint32_t file_system_of(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) ? 0 : (uint32_t)system.f_type;
}

static inline bool file_system_is_fuse(uint32_t type)
{
	return type == 0x65735546;
}

/*
 * Whether a mapping keeps open the very file that it was made from. Others, such as overlayfs, may
 * map a file that lies beneath, and let go of the one that we opened.
 */
static inline bool file_system_maps_own_files(uint32_t type)
{
	switch (type) {
	case 0x01021994: /* tmpfs and memfd */
	case 0x858458f6: /* ramfs */
	case 0x0000ef53: /* ext2 to ext4 */
	case 0x58465342: /* XFS */
	case 0x9123683e: /* Btrfs */
		return true;
	default:
		return false;
	}
}

static inline bool file_system_is_remote(uint32_t type)
{
	switch (type) {
	case 0x00006969: /* NFS */
	case 0xff534d42: /* CIFS */
	case 0xfe534d42: /* SMB2 */
	case 0x01021997: /* 9P */
	case 0x00c36400: /* Ceph */
	case 0x5346414f: /* OpenAFS */
	case 0x6b414653: /* kAFS */
	case 0x73757245: /* Coda */
	case 0x0bd00bd0: /* Lustre */
		return true;
	default:
		return false;
	}
}

#endif

/* What the kernel says about itself in /sys and /proc/sys. Nothing here ever changes a setting.
 * COHORT_SYSFS names a folder to read in place of /sys, so that other machines can be made up. */
#pragma once

#include "base/io/file.h"

bool sysfs_is_made_up(void);

/* The path of a file under /sys, for the caller to free. */
ALLOCATES PRINTF(1) char *sysfs_path(const char *format, ...);

/* Its text without the white space around it, for the caller to free; or NULL. */
PRINTF(1) char *sysfs_read(const char *format, ...);

/* A number under /proc/sys/kernel, or `otherwise` if there is none. */
i64 kernel_setting(const char *name, i64 otherwise);

/* What follows `key` and its colon in a file of such lines, like /proc/cpuinfo; or NULL. The caller frees it.
 */
char *proc_field(const char *path, const char *key);

/* The first place where a filesystem of that type is mounted, with `option` if that is not NULL; or NULL. The
 * caller frees it. */
char *find_mount(const char *type, const char *option);

bool is_virtual_machine(void);

/* Where the running kernel's code starts, and the symbol that is there; 0 if that is hidden from this user.
 */
u64 kernel_code_start(const char **anchor);

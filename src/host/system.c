#include "host/system.h"

#include <mntent.h>
#include <stdio.h>

static const char *made_up_sysfs(void)
{
    const char *root = getenv("COHORT_SYSFS");
    return root && *root ? root : NULL;
}

bool sysfs_is_made_up(void)
{
    return made_up_sysfs() != NULL;
}

static VPRINTF(1) char *sysfs_path_list(const char *format, va_list arguments)
{
    const char *root = made_up_sysfs();
    AUTO_FREE char *rest = text_format_list(format, arguments);
    return text_format("%s/%s", root ? root : "/sys", rest);
}

char *sysfs_path(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = sysfs_path_list(format, arguments);
    va_end(arguments);
    return path;
}

char *sysfs_read(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = sysfs_path_list(format, arguments);
    va_end(arguments);
    return file_read_value("%s", path);
}

i64 kernel_setting(const char *name, i64 otherwise)
{
    AUTO_FREE char *text = file_read_value("/proc/sys/kernel/%s", name);
    return text ? strtoll(text, NULL, 10) : otherwise;
}

char *proc_field(const char *path, const char *key)
{
    /* Line by line, because the kernel is slow to write all of /proc/cpuinfo. */
    FILE *file = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    char *found = NULL;
    for (size_t room = 0; file && !found && getline(&line, &room, file) > 0;) {
        char *value = line;
        if (text_equal(text_trim(strsep(&value, ":")), key) && value)
            found = text_copy(text_trim(value));
    }
    if (file)
        fclose(file);
    return found;
}

char *find_mount(const char *type, const char *option)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char buffer[4096];
    char *found = NULL;
    for (struct mntent entry; mounts && !found && getmntent_r(mounts, &entry, buffer, sizeof buffer);)
        if (text_equal(entry.mnt_type, type) && (!option || hasmntopt(&entry, option)))
            found = text_copy(entry.mnt_dir);
    if (mounts)
        endmntent(mounts);
    return found;
}

bool is_virtual_machine(void)
{
    AUTO_FREE char *flags = proc_field("/proc/cpuinfo", "flags");
    AUTO_FREE char *hypervisor = sysfs_read("hypervisor/type");
    AUTO_FREE char *board = sysfs_read("firmware/devicetree/base/compatible");
    return (flags && strstr(flags, " hypervisor")) || hypervisor || (board && strstr(board, "dummy-virt"));
}

u64 kernel_code_start(const char **anchor)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    char line[512];
    u64 address = 0;
    *anchor = "_text";
    for (int lines = 0; file && lines < 4096 && fgets(line, sizeof line, file); lines++) {
        bool is_text = text_ends_with(line, " _text\n");
        bool is_stext = text_ends_with(line, " _stext\n");
        if (is_text || is_stext) {
            address = strtoull(line, NULL, 16);
            *anchor = is_text ? "_text" : "_stext";
            break;
        }
    }
    if (file)
        fclose(file);
    return address;
}

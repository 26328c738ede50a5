/* The USDT markers of a binary, as SystemTap's <sys/sdt.h> leaves them in .note.stapsdt. Texts are borrowed
 * from the file. Any thread may call. */
#pragma once

#include "symbols/elf/elf_file.h"

struct usdt_marker {
    const char *provider;
    const char *name;
    const char *arguments; /* each as SIZE@OPERAND, in the assembler's syntax */
    u64 address;
    u64 semaphore; /* the address of a count that the program tests before it works out the arguments; or 0 */
};

struct usdt_markers {
    VECTOR_OF(struct usdt_marker); /* one for each place */
};

void usdt_markers_init(struct usdt_markers *markers, const struct elf_file *file);

static inline void usdt_markers_deinit(struct usdt_markers *markers)
{
    vector_deinit(markers);
}

/* "sdt_PROVIDER:NAME" */
ALLOCATES char *usdt_marker_event_name(const struct usdt_marker *marker);

/* Adds each argument as tracefs would fetch it, as in "-20(%bp):s32"; or an empty text where it cannot. */
void usdt_marker_fetch_arguments(const struct usdt_marker *marker, const struct elf_file *file,
                                 struct text_list *fetches);

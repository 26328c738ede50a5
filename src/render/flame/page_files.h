/* The files of the folder `page`, which the assembler embeds. Each ends in a NUL. */
#pragma once

extern const char page_markup[], page_style[], page_script[], page_svg_script[];

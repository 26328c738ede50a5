/* The files of the folder `page`, which the assembler embeds. Each ends in a NUL. */
#pragma once

extern const char page_markup[];
extern const char page_style[];
extern const char page_script[];
extern const char page_svg_script[];

#include "render/flame/page_files.h"

#define BEGIN(name) ".global " #name "\n.hidden " #name "\n" #name ":\n"
#define FILE_OF_PAGE(name) ".incbin \"page/" name "\"\n"
#define END ".byte 0\n"

/* clang-format off */
__asm__(".pushsection .rodata\n"
        BEGIN(page_markup) FILE_OF_PAGE("index.html") END
        BEGIN(page_style) FILE_OF_PAGE("style.css") END
        BEGIN(page_svg_script) FILE_OF_PAGE("svg.js") END
        BEGIN(page_script)
            FILE_OF_PAGE("data.js") FILE_OF_PAGE("text.js") FILE_OF_PAGE("estimate.js") FILE_OF_PAGE("filters.js")
            FILE_OF_PAGE("model.js") FILE_OF_PAGE("measure.js") FILE_OF_PAGE("comparison.js") FILE_OF_PAGE("search.js")
            FILE_OF_PAGE("threads.js") FILE_OF_PAGE("address.js") FILE_OF_PAGE("colour.js") FILE_OF_PAGE("graph.js")
            FILE_OF_PAGE("timeline.js") FILE_OF_PAGE("lanes.js") FILE_OF_PAGE("table.js") FILE_OF_PAGE("neighbours.js")
            FILE_OF_PAGE("python.js") FILE_OF_PAGE("panels.js") FILE_OF_PAGE("main.js")
        END
        ".popsection");
/* clang-format on */

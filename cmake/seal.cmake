# Links INPUTS into the one object OUTPUT, for the static library. It keeps only what the functions of cohort.h reach.

function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE printed)
    set(printed "${printed}" PARENT_SCOPE)
endfunction()

# Sets `printed` to the names alone. Before binutils 2.37 nm has no format for that.
function(list_symbols)
    run(${NM} --portability ${ARGN})
    string(REGEX REPLACE " [^\n]*" "" names "${printed}")
    set(printed "${names}" PARENT_SCOPE)
endfunction()

set(objects ${INPUTS})
list(FILTER objects INCLUDE REGEX "\\.o$")
list_symbols(--extern-only --defined-only ${objects})
string(REGEX MATCHALL "(^|\n)cohort_[a-z_]+" public "${printed}")
list(TRANSFORM public STRIP)
list(REMOVE_ITEM public cohort_reader_module)

list(TRANSFORM public PREPEND --undefined= OUTPUT_VARIABLE roots)
run(${LINKER} --relocatable --gc-sections ${roots} ${INPUTS} -o ${OUTPUT})

# The code that was dropped leaves the names that it needed, which would make a program link their libraries.
list_symbols(--undefined-only ${OUTPUT})
string(REGEX MATCHALL "[^\n]+" undefined "${printed}")
list(TRANSFORM undefined PREPEND --strip-unneeded-symbol=)
list(TRANSFORM public PREPEND --keep-global-symbol=)
run(${OBJCOPY} ${public} ${undefined} ${OUTPUT})

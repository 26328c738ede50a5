# Has the program in COHORT write its manual pages into FOLDER.

execute_process(COMMAND ${COHORT} help --man OUTPUT_VARIABLE overview COMMAND_ERROR_IS_FATAL ANY)
file(WRITE ${FOLDER}/cohort.1 "${overview}")

execute_process(COMMAND ${COHORT} help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n  [a-z-]+( [a-z]+)?  " names "${help}")
foreach(name IN LISTS names)
    separate_arguments(words UNIX_COMMAND "${name}")
    list(JOIN words "-" page)
    execute_process(COMMAND ${COHORT} help --man ${words} OUTPUT_FILE ${FOLDER}/cohort-${page}.1 COMMAND_ERROR_IS_FATAL ANY)
endforeach()

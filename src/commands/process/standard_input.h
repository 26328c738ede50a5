/* Whether a command that was given no -i has a recording on standard input. A script may have any pipe there,
 * so no byte is taken from it, and it is waited for only while a recording may be on its way. For the main
 * thread. */
#pragma once

enum standard_input {
    STANDARD_INPUT_RECORDING,  /* it starts as one does, or it is all that a recorder gave */
    STANDARD_INPUT_EMPTY_PIPE, /* nothing has come, as when a recorder has failed or is out of sight */
    STANDARD_INPUT_OTHER,
};

enum standard_input standard_input_examine(void);

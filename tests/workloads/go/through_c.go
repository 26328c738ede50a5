// Half of the time is spent in C that Go calls, and half in Go that the C calls back.
package main

/*
#include <time.h>
void calledBack(void);
static inline void inC(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		for (volatile int i = 0; i < 1000000; i++) {}
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		calledBack();
}
#cgo CFLAGS: -fno-omit-frame-pointer
*/
import "C"

var sink int

//go:noinline
//export calledBack
func calledBack() {
	for i := 0; i < 1000000; i++ {
		sink += i
	}
}

//go:noinline
func middle() { C.inC() }

func main() { middle() }

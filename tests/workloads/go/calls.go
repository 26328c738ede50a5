// Calls functions a known number of times, on goroutines whose stacks grow and which change threads.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var room [256]byte
	room[depth%256] = 1
	if depth > 1 {
		return descend(depth-1) + int(room[1])
	}
	return 0
}

//go:noinline
func nap() {
	time.Sleep(10 * time.Millisecond)
}

// It has no check of the stack.
//
//go:noinline
func leaf(number int) int {
	return number + 1
}

//go:noinline
func fail() {
	panic("as planned")
}

//go:noinline
func survive() {
	defer func() { recover() }()
	fail()
}

// Each collection preempts the other goroutines by a signal, mostly while they are stopped at a probe.
func callWhilePreempted() {
	go func() {
		for {
			runtime.GC()
		}
	}()
	for i := 0; i < 3000; i++ {
		leaf(0)
		descend(1)
		survive()
	}
}

func main() {
	if len(os.Args) > 1 {
		callWhilePreempted()
		return
	}
	var all sync.WaitGroup
	for i := 0; i < 8; i++ {
		all.Add(1)
		go func() {
			defer all.Done()
			descend(100)
			nap()
			nap()
		}()
	}
	all.Wait()
	fmt.Println("done")
}

// Calls functions a known number of times, on goroutines whose stacks grow and which change threads.
package main

import (
	"fmt"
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

func main() {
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

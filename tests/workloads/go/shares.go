// shares [collect]: three quarters of the work are in heavy and one in light, both inlining step. With an argument it
// keeps the collector and the scheduler busy, and grows stacks.
package main

import (
	"os"
	"runtime"
	"time"
)

var sink uint64

func step(x uint64, i int) uint64 {
	return (x*6364136223846793005+uint64(i))*2862933555777941757 ^ x>>7
}

//go:noinline
func heavy(x uint64) uint64 {
	for i := 0; i < 300000; i++ {
		x = step(x, i)
	}
	return x
}

//go:noinline
func light(x uint64) uint64 {
	for i := 0; i < 100000; i++ {
		x = step(x, i)
	}
	return x
}

//go:noinline
func caller(done chan bool) {
	for i := 0; i < 300; i++ {
		sink = light(heavy(sink))
	}
	done <- true
}

var kept [][]byte

//go:noinline
func descend(depth int) {
	if depth > 0 {
		descend(depth - 1)
	}
	kept = append(kept[:len(kept)%2000], make([]byte, 40000))
	sink += uint64(time.Now().Nanosecond())
	runtime.Gosched()
}

func collect(done chan bool) {
	descend(50)
	done <- true
}

func main() {
	done := make(chan bool)
	if len(os.Args) == 1 {
		go caller(done)
		<-done
		return
	}
	for i := 0; i < 400; i++ {
		go collect(done)
		<-done
	}
}

// Command stores times sets of TIDs as time_store in ../peer.c does, and prints a
// line for each. It is a module of its own to keep Roaring out of pgsift's.
//
// Usage: stores BLOCKS PER_BLOCK PROBES
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/tid"
)

const (
	rowsPerPage = 107
	batchSize   = 1024
)

// set is one of the contestants.
type set interface {
	load(in *input)
	bytes() int64
	// iterate decodes every TID, in order, and returns their count.
	iterate() int
	// probe returns how many of the TIDs are present.
	probe(tids []tid.TID) int
}

type random uint64

func (r *random) next() uint32 {
	*r = *r*6364136223846793005 + 1442695040888963407
	return uint32(*r >> 33)
}

// input has the same offsets for every block or, if it has counts, each block's in turn.
type input struct {
	blocks  uint32
	counts  []uint8
	offsets []uint16
}

func newInput(blocks uint32, perBlock int) *input {
	in, r := &input{blocks: blocks}, random(2)
	for i := range perBlock {
		in.offsets = append(in.offsets, uint16(2*(i+1)))
	}
	if perBlock < 0 {
		in.counts = make([]uint8, blocks)
	}
	for block := range in.counts {
		for row := uint16(1); row <= rowsPerPage; row++ {
			if int(r.next()%1000) < -perBlock {
				in.offsets = append(in.offsets, row)
				in.counts[block]++
			}
		}
	}
	return in
}

func (in *input) each(yield func(block uint32, offsets []uint16) bool) {
	rest := in.offsets
	for block := range in.blocks {
		offsets := rest
		if in.counts != nil {
			offsets, rest = rest[:in.counts[block]], rest[in.counts[block]:]
		}
		if len(offsets) > 0 && !yield(block, offsets) {
			return
		}
	}
}

// cpuNanoseconds leaves out the time given to other processes, and most of the collector's.
func cpuNanoseconds() int64 {
	var now unix.Timespec
	check(unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
	return now.Nano()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func measure(name string, s set, in *input, probes int) {
	runtime.GC()
	start := cpuNanoseconds()
	s.load(in)
	loaded := cpuNanoseconds()
	seen := s.iterate()
	iterated := cpuNanoseconds()
	hits, r, buffer := 0, random(1), make([]tid.TID, batchSize)
	for ; probes > 0; probes -= batchSize {
		batch := buffer[:min(probes, batchSize)]
		for i := range batch {
			n := r.next()
			batch[i] = tid.New(n>>6%in.blocks, uint16(1+n&63))
		}
		hits += s.probe(batch)
	}
	probed := cpuNanoseconds()
	fmt.Println(name, s.bytes(), loaded-start, iterated-loaded, probed-iterated, seen, hits)
}

func main() {
	var blocks uint32
	var perBlock, probes int
	if _, err := fmt.Sscan(strings.Join(os.Args[1:], " "), &blocks, &perBlock, &probes); err != nil || blocks == 0 {
		log.Fatal("usage: stores BLOCKS PER_BLOCK PROBES")
	}
	runtime.LockOSThread()
	in := newInput(blocks, perBlock)
	measure("Roaring", &roaringSet{}, in, probes)
	measure("sorted-array", &sortedArray{}, in, probes)
	measure("tidstore", &storeSet{}, in, probes)
	measure("(unbatched)", &unbatchedStoreSet{}, in, probes)
}

package memctx

import (
	"math"
	"runtime/debug"
	"testing"
	"testing/fstest"
)

func TestTrimmedMemoryReturnsToTheKernelAndStaysAddressable(t *testing.T) {
	c := newRoot(t, General)
	for _, size := range []int{megabyte, 5 * megabyte} {
		stale := mustAlloc(t, c, size)
		stale[0], stale[size-1] = 1, 1
		c.Reset()
		c.pool.SetRetain(0)
		// Only a page that the kernel has taken back reads as zeros.
		if stale[0] != 0 || stale[size-1] != 0 {
			t.Errorf("a block of %d bytes kept its pages", size)
		}
	}
}

func TestCgroupMemory(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"none":      {nil, math.MaxInt64},
		"unlimited": {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, math.MaxInt64},
		"ancestor": {map[string]string{
			"proc/self/cgroup":             "0::/a/b\n",
			"sys/fs/cgroup/a/memory.max":   "1000\n",
			"sys/fs/cgroup/a/b/memory.max": "2000\n",
		}, 1000},
		"version 1 in a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/x\n4:memory:/docker/x\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "3000\n",
		}, 3000},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupMemory(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

// A limit on data counts the mappings that can be written, whether or not they have memory.
func TestReleasedBlocksAreNotWritable(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	mem := NewPool(WithRetain(0)).NewContext("test", Bump)
	defer mem.Delete()
	for range 2 {
		block, err := mem.Alloc(sealedBytes)
		if err != nil {
			t.Fatal(err)
		}
		block[0] = 1
		mem.Reset()
		if block[0] != 0 {
			t.Error("a released block kept its bytes")
		}
		func() {
			defer func() {
				if recover() == nil {
					t.Error("a released block can be written")
				}
			}()
			block[0] = 1
		}()
	}
}

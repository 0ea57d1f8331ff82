package memctx

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallbacksRunOnceChildrenFirst(t *testing.T) {
	root := newRoot(t, General)
	child := root.NewChild("child", Slab)
	var calls []string
	note := func(name string) func() { return func() { calls = append(calls, name) } }
	root.OnReset(note("first"))
	root.OnReset(note("second"))
	child.OnReset(note("child"))
	child.OnReset(child.Delete)
	root.Reset()
	root.Reset()
	child.OnReset(note("late"))
	root.OnReset(note("deleted"))
	root.Delete()
	if want := []string{"child", "second", "first", "late", "deleted"}; !slices.Equal(calls, want) {
		t.Errorf("got %v, want %v", calls, want)
	}
}

func TestContextsAreListedAsATree(t *testing.T) {
	root := newRoot(t, General)
	sort := root.NewChild("sort", Generation)
	mustAlloc(t, sort.NewChild("nodes", Slab), 1<<20)
	root.NewChild("gone", Bump).Delete()
	root.NewChild("batch", Bump)
	root.pool.NewContext("gone", Bump).Delete()
	var got []string
	for _, u := range root.pool.Contexts() {
		got = append(got, fmt.Sprintln(u.Depth(), u.Name(), u.Kind(), u.Bytes()>>20))
	}
	want := []string{"0 test general 1\n", "1 sort generation 1\n", "2 nodes slab 1\n", "1 batch bump 0\n"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestListingWhileContextsComeAndGo(t *testing.T) {
	pool := NewPool()
	var workers sync.WaitGroup
	for seed := range uint64(3) {
		workers.Go(func() {
			root := pool.NewContext("query", General)
			defer root.Delete()
			if err := churn(root.NewChild("worker", Generation), seed); err != nil {
				t.Error(err)
			}
		})
	}
	for range 1000 {
		if listed := pool.Contexts(); len(listed) > 6 {
			t.Fatalf("%d contexts are listed", len(listed))
		}
	}
	workers.Wait()
	if len(pool.Contexts()) != 0 {
		t.Error("deleted contexts are listed")
	}
}

func TestAShorterIdleTimeoutAppliesToKeptBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(WithIdleTimeout(time.Hour))
		c := pool.NewContext("test", Bump)
		mustAlloc(t, c, 100)
		c.Delete()
		pool.SetIdleTimeout(time.Minute)
		time.Sleep(time.Second)
		if pool.Stats().Held() == 0 {
			t.Error("the block was trimmed early")
		}
		time.Sleep(time.Minute)
		if pool.Stats().Held() != 0 {
			t.Error("the block outstayed the timeout")
		}
	})
}

package pgwire

import (
	"io"
	"net"
	"runtime"
	"sync/atomic"
	"testing"
)

type fullSocket struct{ net.Conn }

func (fullSocket) Read(p []byte) (int, error) { return len(p), nil }

func TestLingeringSparesTheCoresOfSlowAndManyClients(t *testing.T) {
	const reads = 100 * readsPerSleep
	var allowed atomic.Bool
	prompt, waits := false, 0
	l := &lingering{Conn: fullSocket{}, allowed: &allowed, await: func() bool { waits++; return prompt }}
	for _, phase := range []struct {
		name            string
		allowed, prompt bool
		least, most     int
	}{
		{"crowded", false, true, 0, 0},
		{"prompt", true, true, reads - 100, reads - 100},
		{"slow", true, false, 1, 2 * reads / mostPauses},
		{"prompt again", true, true, reads - 100 - mostPauses, reads - 100},
	} {
		allowed.Store(phase.allowed)
		prompt, waits = phase.prompt, 0
		for range reads {
			_, err := l.Read(make([]byte, 1))
			must(t, err)
		}
		if waits < phase.least || waits > phase.most {
			t.Errorf("%s: %d of %d reads lingered, want %d to %d", phase.name, waits, reads, phase.least, phase.most)
		}
	}
}

func TestAwaiterSeesWaitingBytesAndTakesNone(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, listener.Close()) }()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	defer func() { must(t, client.Close()) }()
	socket, err := listener.Accept()
	must(t, err)
	await := awaiter(socket)
	if await() {
		t.Error("a silent socket has something to read")
	}
	_, err = io.WriteString(client, "ab")
	must(t, err)
	var got [2]byte
	for i := range got {
		_, err = socket.Read(got[i : i+1])
		must(t, err)
		if want := i == 0 && runtime.GOOS == "linux"; await() != want || got[i] != "ab"[i] {
			t.Errorf("after %q, that more is waiting should be %v", got[:i+1], want)
		}
	}
	must(t, socket.Close())
	if await() {
		t.Error("a closed socket has something to read")
	}
}

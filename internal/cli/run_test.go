package cli

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const beProgram = "PGSIFT_TEST_AS_PROGRAM"

// TestMain lets the test binary stand in for the program, so that tests see
// real exit statuses, signals and file descriptors.
func TestMain(m *testing.M) {
	if os.Getenv(beProgram) != "" {
		os.Exit(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t testing.TB, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = []string{beProgram + "=1"}
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func finish(t testing.TB, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	must(t, cmd.Start())
	_ = cmd.Wait() // The status tells.
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func run(t testing.TB, args ...string) outcome {
	t.Helper()
	return finish(t, command(t, args...))
}

// wantOutput checks for a run that printed exactly this, and no message.
func (o outcome) wantOutput(t testing.TB, want string) {
	t.Helper()
	if o == (outcome{stdout: want}) {
		return
	}
	same := 0
	for same < min(len(o.stdout), len(want)) && o.stdout[same] == want[same] {
		same++
	}
	from := strings.LastIndexByte(want[:same], '\n') + 1
	t.Errorf("status %d, messages %q, output from byte %d:\n%.300s\nwant:\n%.300s", o.status, o.stderr, from, o.stdout[from:], want[from:])
}

// wantError checks for status 1 and exactly one error, which has all the given parts.
func (o outcome) wantError(t testing.TB, parts ...string) {
	t.Helper()
	if o.status != statusError || strings.Count(o.stderr, "ERROR:") != 1 {
		t.Errorf("status %d, want one error; messages:\n%s", o.status, o.stderr)
	}
	wantParts(t, o.stderr, parts...)
}

func wantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

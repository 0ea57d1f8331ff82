package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// errPagerQuit ends a statement whose reader has seen enough.
var errPagerQuit = sqlstate.Errorf(sqlstate.QueryCanceled, "the pager has quit")

// pager shows each command's output on the terminal, through the user's pager if it is more than a screen.
type pager struct {
	isOn bool
	// held is the output for as long as it fits.
	held    bytes.Buffer
	program *exec.Cmd
	// to is nil until the output has somewhere to go.
	to io.Writer
}

// pagerCommand returns "" if there is none, or the user wants none.
func pagerCommand() string {
	for _, variable := range []string{"PSQL_PAGER", "PAGER"} {
		if command, isSet := os.LookupEnv(variable); isSet {
			return strings.TrimSpace(command)
		}
	}
	for _, program := range []string{"less", "more"} {
		if _, err := exec.LookPath(program); err == nil {
			return program
		}
	}
	return ""
}

func (p *pager) fits() bool {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 {
		return false
	}
	rows := 1 // The prompt needs one.
	for line := range bytes.Lines(p.held.Bytes()) {
		rows += max(runewidth.StringWidth(string(line))-1, 0)/width + 1
		if rows > height {
			return false
		}
	}
	return true
}

// start falls back on the terminal itself.
func (p *pager) start() {
	p.to = os.Stdout
	command := pagerCommand()
	if _, height, _ := term.GetSize(int(os.Stdout.Fd())); !p.isOn || command == "" || height == 0 {
		return
	}
	if _, err := exec.LookPath(strings.Fields(command)[0]); err != nil {
		return
	}
	program := exec.Command("sh", "-c", command)
	program.Stdout, program.Stderr, program.Env = os.Stdout, os.Stderr, append(os.Environ(), "LESS="+cmp.Or(os.Getenv("LESS"), "SX"))
	if input, err := program.StdinPipe(); err == nil && program.Start() == nil {
		p.program, p.to = program, input
	}
}

func (p *pager) Write(text []byte) (int, error) {
	size := len(text)
	if p.to == nil {
		p.held.Write(text)
		if p.fits() {
			return size, nil
		}
		p.start()
		text = p.held.Bytes()
		defer p.held.Reset()
	}
	if _, err := p.to.Write(text); err != nil && p.program != nil {
		return 0, errPagerQuit
	} else if err != nil {
		return 0, err
	}
	return size, nil
}

// finish shows what is held, or waits for the user to quit the pager.
func (p *pager) finish() {
	_, _ = p.held.WriteTo(os.Stdout) // The next prompt meets a terminal that is gone.
	if input, isPiped := p.to.(io.Closer); isPiped && p.program != nil {
		_ = errors.Join(input.Close(), p.program.Wait()) // It shows its own failure.
	}
	p.program, p.to = nil, nil
}

package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/cli/screen"
)

// loggedProgressInterval is the time between lines where each stays, as in a log.
const loggedProgressInterval = 5 * time.Second

// openProgress shows on standard error how far the unpacking of a backup, or the
// reading of its WAL, has come. A task that ends within the first interval shows nothing.
type openProgress struct {
	mu sync.Mutex
	// due is when the next line is, or zero between tasks.
	due      time.Time
	interval time.Duration
	// erase takes the last line back, on a terminal.
	erase string
}

func (p *openProgress) report(task string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch now := time.Now(); {
	case done == total:
		fmt.Fprint(os.Stderr, p.erase)
		p.due, p.erase = time.Time{}, ""
	case p.due.IsZero():
		p.interval = loggedProgressInterval
		if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
			p.interval = progressInterval
		}
		p.due = now.Add(p.interval)
	case now.After(p.due):
		line := screen.Text(task) + ": " + sizeText(done)
		if total > 0 {
			line += fmt.Sprintf(" of %s (%d%%)", sizeText(total), 100*done/total)
		}
		if p.due = now.Add(p.interval); p.interval == loggedProgressInterval {
			fmt.Fprintln(os.Stderr, line)
			return
		}
		p.erase = "\r\x1b[K"
		fmt.Fprint(os.Stderr, p.erase, line)
	}
}

package cli

import (
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/cli/screen"
)

const (
	// loggedProgressInterval is the time between lines where each stays, as in a log.
	loggedProgressInterval = 5 * time.Second
	// A task that starts again within maxPause goes on with its clock. A scan's fetches pause while it computes.
	maxPause  = time.Second
	eraseLine = "\r\x1b[K"
)

// openProgress shows on standard error how far a fetch, the unpacking of a backup or the reading of its WAL has
// come. Of several tasks it shows the oldest. A task that ends within the first interval shows nothing.
type openProgress struct {
	mu       sync.Mutex
	tasks    map[string]*progressTask
	interval time.Duration
	// shown is when the last line was printed, and isOnScreen says that a terminal still has it.
	shown      time.Time
	isOnScreen bool
}

type progressTask struct {
	began time.Time
	// ended is zero while it runs.
	ended time.Time
	// first is how much was done when it began.
	first int64
}

func (p *openProgress) report(name string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if done == total {
		p.end(name, now)
		return
	}
	task := p.running(name, done, now)
	if now.Sub(task.began) < p.interval || now.Sub(p.shown) < p.interval || !p.isOldest(task) {
		return
	}
	p.shown = now
	line := screen.Text(name) + ": " + task.text(done, total, now)
	if p.interval == loggedProgressInterval {
		fmt.Fprintln(os.Stderr, line)
		return
	}
	// Rows that come meanwhile then start at the margin.
	fmt.Fprint(os.Stderr, eraseLine, line, "\r")
	p.isOnScreen = true
}

func (p *openProgress) end(name string, now time.Time) {
	if task := p.tasks[name]; task != nil {
		task.ended = now
	}
	if p.isOnScreen {
		fmt.Fprint(os.Stderr, eraseLine)
		p.isOnScreen = false
	}
}

func (p *openProgress) running(name string, done int64, now time.Time) *progressTask {
	if p.tasks == nil {
		p.tasks, p.interval = map[string]*progressTask{}, loggedProgressInterval
		if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
			p.interval = progressInterval
		}
	}
	isOver := func(_ string, task *progressTask) bool { return !task.ended.IsZero() && now.Sub(task.ended) > maxPause }
	task := p.tasks[name]
	if task == nil || isOver(name, task) || done < task.first {
		maps.DeleteFunc(p.tasks, isOver)
		task = &progressTask{began: now, first: done}
		p.tasks[name] = task
	}
	task.ended = time.Time{}
	return task
}

func (p *openProgress) isOldest(task *progressTask) bool {
	for _, other := range p.tasks {
		if other.ended.IsZero() && other.began.Before(task.began) {
			return false
		}
	}
	return true
}

func (t *progressTask) text(done, total int64, now time.Time) string {
	if total <= 0 {
		return sizeText(done)
	}
	text := fmt.Sprintf("%s of %s (%d%%)", sizeText(done), sizeText(total), 100*done/total)
	if done <= t.first {
		return text
	}
	left := time.Duration(float64(now.Sub(t.began)) * float64(total-done) / float64(done-t.first))
	return fmt.Sprintf("%s, about %s left", text, max(left.Round(time.Second), time.Second))
}

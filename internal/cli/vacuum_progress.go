package cli

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/job/vacuum"
)

const progressInterval = 250 * time.Millisecond

// showProgress keeps a line up to date on standard error, if that is a terminal.
// stop erases it. Work that ends within the first interval shows nothing.
func showProgress(progress *vacuum.Progress) (stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	const eraseLine = "\r\x1b[K"
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		start, ticks, erase := time.Now(), time.Tick(progressInterval), ""
		for {
			select {
			case <-ticks:
				if done, total := progress.Pages(); done > 0 {
					fmt.Fprint(os.Stderr, eraseLine, progressText(done, total, time.Since(start)))
					erase = eraseLine
				}
			case <-stopping:
				fmt.Fprint(os.Stderr, erase)
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func progressText(done, total int64, elapsed time.Duration) string {
	left := time.Duration(float64(elapsed) * float64(total-done) / float64(done))
	return fmt.Sprintf("%d%% of %s read, about %s left", 100*done/total, sizeText(total*page.Size), max(left.Round(time.Second), time.Second))
}

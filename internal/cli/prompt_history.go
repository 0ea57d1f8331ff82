package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// maxSavedEntryBytes is the longest line that the editor can read back.
const maxSavedEntryBytes = 4000

// promptHistory is what the arrow keys recall. Its file is private, since queries hold data.
type promptHistory struct {
	editor *liner.State
	// path is "" if nothing is saved.
	path  string
	entry string
}

func loadHistory(editor *liner.State) *promptHistory {
	h := &promptHistory{editor: editor, path: historyPath()}
	if saved, err := os.ReadFile(h.path); err == nil {
		_, _ = editor.ReadHistory(bytes.NewReader(saved)) // What comes before a damaged line is still of use.
	}
	return h
}

func historyPath() string {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	// The home of the user postgres is sometimes the data directory itself.
	if path := filepath.Join(state, "pgsift", "history"); !image.IsInCluster(path) {
		return path
	}
	return ""
}

// addLine gathers a statement's lines into one entry. An entry has no line
// breaks, so it also ends where a space would not mean the same.
func (h *promptHistory) addLine(line string, pending byte) {
	h.entry += line + " "
	if strings.IndexByte("-(*", pending) < 0 || strings.Contains(line, "--") || strings.Contains(line, `\`) {
		h.endEntry()
	}
}

func (h *promptHistory) endEntry() {
	entry := strings.TrimSpace(h.entry)
	h.entry = ""
	if entry == "" {
		return
	}
	h.editor.AppendHistory(entry)
	if h.path == "" || len(entry) > maxSavedEntryBytes {
		return
	}
	if err := appendLine(h.path, entry); err != nil {
		warn(sqlstate.Errorf(sqlstate.Warning, "history is not saved: %v", err).WithHint("Set XDG_STATE_HOME to a folder that you can write to."))
		h.path = ""
	}
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

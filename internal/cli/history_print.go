package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/history"
	"github.com/pgsift/pgsift/internal/value/types"
)

// historyJSON writes one document, with a transaction to a line.
type historyJSON struct {
	out       *bufio.Writer
	separator string
}

func (j *historyJSON) begin(covered *history.Range) error {
	fields, err := json.Marshal(covered)
	if err == nil {
		_, err = fmt.Fprintf(j.out, "%s,\n\"transactions\":[", bytes.TrimSuffix(fields, []byte("}")))
	}
	return err
}

func (j *historyJSON) add(t *history.Transaction) error {
	fields, err := json.Marshal(t)
	if err == nil {
		_, err = fmt.Fprintf(j.out, "%s\n%s", j.separator, fields)
	}
	j.separator = ","
	return err
}

func (j *historyJSON) end() error {
	_, err := j.out.WriteString("\n]}\n")
	return err
}

// historyText writes a line for each table that a transaction changed. Its
// columns have fixed widths, since it does not wait for the last line.
type historyText struct {
	out      *bufio.Writer
	showTime func(time.Time) string
	source   *clusterFlags

	listed     int64
	anyPartial bool
	// suspect is the transaction that removed the most, and lost is that change of it.
	suspect *history.Transaction
	lost    history.Change
}

const historyColumns = "%-32s %10s  %-13s %10s %10s %10s  %s\n"

func (h *historyText) begin(covered *history.Range) error {
	fmt.Fprintf(h.out, "The WAL covers %s to %s on timeline %d", covered.From, covered.To, covered.Timeline)
	if covered.FirstCommit.IsZero() {
		fmt.Fprintln(h.out, ", and has no commits.")
	} else {
		fmt.Fprintf(h.out, ", with commits from %s to %s.\n", h.showTime(covered.FirstCommit), h.showTime(covered.LastCommit))
	}
	for _, gap := range covered.Gaps {
		fmt.Fprintf(h.out, "It lacks %s to %s.\n", gap.From, gap.To)
	}
	if covered.ReachableTo != 0 {
		fmt.Fprintf(h.out, "These files can be read as they were from %s to %s.\n", covered.ReachableFrom, covered.ReachableTo)
	}
	return h.out.Flush()
}

func (h *historyText) add(t *history.Transaction) (err error) {
	if h.listed++; h.listed == 1 {
		fmt.Fprintf(h.out, "\n"+historyColumns, "committed", "xid", "lsn", "inserted", "updated", "deleted", "table")
	}
	count := func(n int64) string {
		if n == 0 {
			return "-"
		}
		return grouped(n)
	}
	when, xid, position := h.showTime(t.Time), fmt.Sprint(t.XID), t.LSN.String()
	for _, c := range t.Changes {
		what := changeTitle(&c)
		if event := c.Event.String(); event != "" {
			what += "  " + strings.ToUpper(event)
		}
		if t.Partial {
			what, h.anyPartial = what+"  (partial)", true
		}
		_, err = fmt.Fprintf(h.out, historyColumns, when, xid, position, count(c.Inserted), count(c.Updated), count(c.Deleted), what)
		if h.suspect == nil || harm(&c) >= harm(&h.lost) {
			h.suspect, h.lost = t, c
		}
	}
	return err
}

// harm ranks changes by the rows that they may have cost.
func harm(c *history.Change) int64 {
	const everything = 1 << 62
	if c.Empties() {
		return everything
	}
	return c.Deleted + c.Updated
}

func changeTitle(c *history.Change) string {
	title := "database " + types.QuoteIdentifier(c.Database)
	if c.Table != "" {
		title = types.QuoteIdentifier(c.Database) + "." + tableTitle(c)
	} else if c.File != "" {
		title = "file " + c.File + " of " + title
	}
	shown, _ := screen.Line(title)
	return shown
}

func tableTitle(c *history.Change) string {
	return types.QuoteIdentifier(c.Schema) + "." + types.QuoteIdentifier(c.Table)
}

func (h *historyText) end() error {
	if h.listed == 0 {
		_, err := fmt.Fprintln(h.out, "\nNo transaction to list. For a longer range, give more of the WAL to --wal-archive.")
		return err
	}
	fmt.Fprintf(h.out, "\n%s.\n", counted(h.listed, "transaction", "transactions"))
	if h.anyPartial {
		fmt.Fprintln(h.out, "A partial one may have changed more than the WAL that is here shows.")
	}
	if h.suspect.Reachable {
		fmt.Fprintf(h.out, "To read the data from just before one of them, such as %d:\n", h.suspect.XID)
		return h.suggest(append(h.sourceWords(), strings.Fields(h.suspect.Before)...), "")
	}
	fmt.Fprintf(h.out, "These files cannot go back to before transaction %d. That takes an earlier backup, and all the WAL since:\n", h.suspect.XID)
	words := []string{"-D", "BACKUP", "--wal-archive", "WAL"}
	if err := h.suggest(append(words, strings.Fields(h.suspect.Before)...), ""); err != nil || h.lost.Empties() || harm(&h.lost) == 0 {
		return err
	}
	fmt.Fprintln(h.out, "Without one, the old rows are in the table's file until a vacuum removes them:")
	return h.suggest(h.sourceWords(), "deleted")
}

// sourceWords returns the flags that open the same files again.
func (h *historyText) sourceWords() []string {
	words := h.source.repositoryWords()
	if h.source.directory != "" {
		words = append([]string{"-D", h.source.directory}, words...)
	}
	for _, archive := range h.source.archives {
		words = append(words, "--wal-archive", archive)
	}
	for _, old := range slices.Sorted(maps.Keys(h.source.tablespaces)) {
		words = append(words, "--tablespace-mapping", old+"="+h.source.tablespaces[old])
	}
	if h.source.cacheDir != "" {
		words = append(words, "--cache-dir", h.source.cacheDir)
	}
	return words
}

var plainShellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// suggest prints the command that reads what the suspect lost.
func (h *historyText) suggest(flags []string, rows string) error {
	words := slices.Concat([]string{"pgsift", "query"}, flags, []string{"-d", h.lost.Database})
	if rows != "" {
		words = append(words, "--rows", rows)
	}
	if h.lost.Table != "" && h.lost.Event != history.Created {
		words = append(words, "-c", "SELECT * FROM "+tableTitle(&h.lost))
	}
	for i, word := range words {
		if !plainShellWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	shown, _ := screen.Line(strings.Join(words, " "))
	_, err := fmt.Fprintln(h.out, "  "+shown)
	return err
}
